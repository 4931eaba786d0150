// Images to bytes: which format holds them, and the call that encodes them.
#pragma once

#include "codec/codec.h"

const Codec *default_format(Shape shape);

// The failure offers to write `other`, and the `convert` command that would make the image fit.
bool format_holds_samples(const Codec *codec, Shape shape, const char *other, Report *report);
// The samples and the size.
bool format_can_hold(const Codec *codec, Shape shape, Report *report);

// If not, images must come down to host memory before they are encoded.
static inline bool encodes_on_gpu(const Codec *codec, const WriteOptions *options, Shape shape) {
    return codec->encodes_on_gpu && codec->encodes_on_gpu(options, shape);
}

// Encodes `count` images of one type and channel count, which the format can hold, into `files`,
// which start zeroed. On a GPU the files are complete once its work is done.
void encode_images(Executor *exec, const Codec *codec, const WriteOptions *options,
                   const Metadata *metadata, const Image *images, size_t count, EncodedFile *files);

// Makes `file` of one part, for the caller to fill in if `host` is live.
static inline Bytes *single_part(Executor *host, EncodedFile *file) {
    Bytes *part = exec_alloc(host, sizeof *part);
    *file = (EncodedFile){.parts = part, .part_count = exec_is_live(host)};
    return part;
}

// Whether a file of this format, written from an image of shape `written`, may read back as `read`.
bool format_reads_back_as(const Codec *codec, Shape written, Shape read);
