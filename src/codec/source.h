// A file's bytes to upright pixels on an executor's device.
#pragma once

#include "codec/codec.h"

// Recognises the file by its content and parses its headers. Refuses one that promises more than
// `max_pixels`, or more than the file could hold.
bool source_open(Source *source, Bytes file, const ReadOptions *options, Report *report);

static inline Shape source_upright_shape(const Source *source) {
    return oriented(source->shape, source->orientation);
}

// How many pictures would be lost if the file were replaced by one, counting the first: pages,
// frames, views and appended images, but no overviews, masks, previews or gain maps. It may read
// the whole file. In a damaged file, a picture that cannot be read is the last one counted.
size_t source_count_pages(const Source *source);

// Returns the metadata of the pixels as they are decoded, before any step has changed them.
static inline Metadata source_metadata(const Source *source) {
    Metadata metadata = source->metadata;
    metadata.has_same_values = true;
    return metadata;
}

// Whether it can be read upright a strip at a time, and the run has a use for that.
bool source_can_stream(const Source *source);

// Whether a GPU executor would decode it without pixels in host memory.
bool source_decodes_on_gpu(const Source *source);
bool source_streams_on_gpu(const Source *source);

// Fills `image`, which `exec` allocated with the stored shape. On a GPU this may fail as
// FAILURE_DECLINED; `keep_on_host` then helps.
void source_decode(Executor *exec, const Source *source, const Image *image);

// All rows, upright, as one strip in the arena.
Image source_read(Executor *exec, const Source *source);
