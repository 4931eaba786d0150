// What all inputs of a run share on their way through the engine, and where their results go.
#pragma once

#include <pthread.h>

#include "ops/operation.h"

enum {
    MAX_COMMANDS = 16, // in one chain
    // A command that cuts, resamples and pads means three steps, and masks may take one more.
    MAX_STEPS = 3 * MAX_COMMANDS + 1,
};

// What --level, --mpp and --tissue ask of each input.
typedef struct {
    bool chooses_level; // The first step gets the smallest level that is large enough for it.
    bool counts_in_full_pixels;
    bool maps_tissue;
    pthread_mutex_t *thumbnail_turn; // One large thumbnail is made at a time.
} SlideWork;

typedef struct {
    const Step *steps;
    size_t step_count;
    Size made_size;       // This is set if the first step makes its input.
    const Tiling *tiling; // It is NULL unless the results are tiles.
    SlideWork slides;

    bool keeps_frames;   // Results stay in memory as pixels, and are not encoded.
    bool is_stacked;     // Results go into one array, which holds only their samples.
    const Codec *format; // This is the format that the user chose, or NULL.
    bool keeps_format;   // Without one, results prefer their input's format.
    bool keeps_palettes; // A palette image gives its indices wherever they can be kept.
    WriteOptions write;
    const Value *background; // It is NULL unless it was given.

    Backend cpu_backend;
    ThreadPool *threads;
    size_t max_whole_bytes; // An image with more bytes of pixels is streamed if it can be.
    size_t strip_rows;      // 0 lets each image have the height that suits it.
    bool verifies;
    bool times_stages; // The host waits for the GPU after each stage, so that each gets its time.

    const _Atomic bool *is_cancelled; // It may be NULL, and so may the next.
    // This is called after each strip, with the share of the image that is done.
    void (*advance)(void *context, double share);
    void *advance_context;
} Flow;

// A sink's own type starts with this one.
typedef struct Sink Sink;
struct Sink {
    // Takes the result that has this index among those that counting listed. Results come from any
    // thread and in any order, and nobody may see them yet. `file` is NULL if the flow keeps
    // frames.
    void (*put)(Sink *sink, size_t index, const Result *result, const EncodedFile *file,
                Report *report);
    // This optional hook sees each result earlier, while its pixels may still be in the making, and
    // adds work to `exec` that copies them. It runs again if the input is tried again.
    void (*copy_out)(Sink *sink, size_t index, const Image *pixels, Executor *exec);
};
