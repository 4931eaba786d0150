// These functions choose a format that can hold an image, and encode the image in it.
#pragma once

#include "codec/codec.h"

const Codec *default_format(Shape shape);

static inline bool stores_alpha(const Codec *codec) {
    return !codec->drops_alpha && codec->capacity.channels & (ONLY(2) | ONLY(4));
}

static inline bool loses_samples(const Codec *codec, const WriteOptions *options) {
    return codec->is_lossy || (codec->is_made_lossy && codec->is_made_lossy(options));
}

// Checks that the format can hold this sample type and channel count. If not, the error suggests
// the format `other`, and a `convert` command that would make the image fit.
bool format_holds_samples(const Codec *codec, Shape shape, const char *other, Report *report);
// Checks that the format can hold both the samples and the size of the image.
bool format_can_hold(const Codec *codec, Shape shape, Report *report);

// Returns whether the codec can encode this image on the GPU. If not, the image must be downloaded
// to host memory first.
static inline bool encodes_on_gpu(const Codec *codec, const WriteOptions *options, Shape shape,
                                  Roles roles) {
    return codec->encodes_on_gpu && codec->encodes_on_gpu(options, shape, roles);
}

// Encodes `count` images into `files`, which start zeroed. The images share one sample type and
// channel count, which the format can hold. On a GPU, the files are complete only once the queued
// work is done.
void encode_images(Executor *exec, const Codec *codec, const WriteOptions *options,
                   const Metadata *metadata, const Image *images, size_t count, EncodedFile *files);

// Sets up `file` with a single part and returns that part, which the caller fills in if `host` is
// live.
static inline Bytes *single_part(Executor *host, EncodedFile *file) {
    Bytes *part = exec_alloc(host, sizeof *part);
    *file = (EncodedFile){.parts = part, .part_count = exec_is_live(host)};
    return part;
}

// Returns whether an image of shape `written`, saved in this format, may read back with the shape
// `read`.
bool format_reads_back_as(const Codec *codec, Shape written, Shape read);
