// Turning a file's bytes into upright pixels on an executor's device.
#pragma once

#include "codec/codec.h"

// Recognises the file by its content and parses its headers. Refuses a file whose stated size is
// more than `max_pixels`, or more than its bytes could hold. Close the source also after a failure.
bool source_open(Source *source, Bytes file, const ReadOptions *options, Report *report);
// Opens an open source again, with other bytes or options. What it gave before stays valid.
bool source_reopen(Source *source, Bytes file, ReadOptions options, Report *report);
void source_close(Source *source);

static inline Shape source_upright_shape(const Source *source) {
    return oriented(source->shape, source->orientation);
}

// Returns how many pictures the file holds. Pages, frames, views and appended images count, but
// overviews, masks, previews and gain maps do not. It may read the whole file. In a damaged file, a
// picture that cannot be read is the last one counted.
size_t source_count_pages(const Source *source);

// Whether a reader of a format without pages says that it leaves out all but the first picture.
static inline bool warns_of_other_pictures(const ReadOptions *options) {
    return options->page_choice == PAGE_ONLY || options->page_choice == PAGE_NUMBERED;
}

// Returns the codec's plan, with what converting the colours changes in it.
StripPlan source_plan_strips(const Source *source, size_t threads);

// Whether the file stays mapped, since it may be far larger than the page or level that is read.
static inline bool source_leaves_file_mapped(const Source *source) {
    return (source->page_count > 1 && source->codec->has_pages) || source->options.level ||
           (source->codec && source->codec->opens_file_itself);
}

// Whether it can be read upright a strip at a time, and the run has a use for that.
bool source_can_stream(const Source *source);

// Whether a GPU executor would decode it without pixels in host memory.
bool source_decodes_on_gpu(const Source *source);
bool source_streams_on_gpu(const Source *source);

// Fills `image`, which `exec` allocated with the stored shape. On a GPU this may fail as
// FAILURE_DECLINED, and the caller can then try again with `keep_on_host`.
void source_decode(Executor *exec, const Source *source, const Image *image);

// Decodes the whole image into the arena, and returns it upright.
Image source_read(Executor *exec, const Source *source);

static inline bool source_reads_areas(const Source *source) {
    return source->codec && source->codec->cover_area && !source->mask;
}

// Returns only this area of the upright image, and spares what work and memory it can on the rest.
// Unless the area is the whole image, the source must be one that reads areas.
Image source_read_area(Executor *exec, const Source *source, Area area);
