// What a command does to pixels: frames in, frames out.
#pragma once

#include "base/array.h"
#include "codec/codec.h"

enum {
    NO_LEVEL = -1,
};

// Pixels, the image that they are part of, and what its file says about them.
typedef struct {
    Image pixels;
    Shape whole;
    Metadata metadata;
} Frame;

// The number of colours if the samples are indices, else 0.
static inline size_t palette_size(const Frame *frame) {
    return frame->metadata.palette.colours.size / 3;
}

typedef struct {
    Frame frame; // it gets its metadata after `apply`
    int level;
    // Optional, from a reference run: f64 of the same size, how far each sample may differ.
    Image tolerance;
} Result;

// Where a level lies in an atlas.
typedef struct {
    size_t level, x, y, width, height;
} AtlasPlace;

typedef ARRAY_OF(AtlasPlace) AtlasPlaces;

typedef struct {
    const char *path;          // as given; NULL if the command makes its input
    const char *relative_path; // below the folder it was found in; else the file's name
} InputName;

// One input on its way through an operation.
typedef struct {
    Executor *exec;
    Frame input;             // upright, on the executor's device; may be changed in place
    const void *input_state; // from `open_input`
    const Codec *format;     // what the user chose, else NULL
    bool is_reference;       // this is the plain C run of --verify

    // Set by `apply`. Results share one type and channel count.
    ARRAY_OF(Result) results;
    AtlasPlaces places;
    size_t heap_bytes;  // what `input_state` holds
    bool keeps_profile; // samples still mean the colours that they did
    bool keeps_maxval;  // white is the sample that it was
    bool keeps_nodata;  // so is the sample that means no measurement; `keeps_maxval` implies it
    bool keeps_place;   // each pixel lies where it did
    bool keeps_palette; // samples are still the input's indices
} Task;

// NULL if memory is short, which fails the task.
static inline Result *add_result(Task *task, Image image, int level) {
    Result result = {.frame = {.pixels = image, .whole = image.shape}, .level = level};
    return ARRAY_APPEND(task->results, result, task->exec->report)
               ? &task->results.items[task->results.count - 1]
               : NULL;
}

static inline void task_release(Task *task) {
    free(task->results.items);
    free(task->places.items);
    *task = (Task){0};
}

// Only `apply` is required. Hooks that take constant settings run on many threads.
typedef struct {
    // Sees the inputs of every shard, skipped or not. The paths live until `conclude` returns; the
    // array does not.
    bool (*survey)(void *settings, const InputName *inputs, size_t count, Report *report);

    // Once for each input, before `apply`: sets `*state` to what that input alone needs. The
    // frame has no pixels yet.
    bool (*open_input)(const void *settings, InputName name, const Frame *input, void **state,
                       Report *report);
    void (*close_input)(void *state);

    // It runs to count, to work, and perhaps again to verify or to retry.
    void (*apply)(const void *settings, Task *task);

    // After the last input; logs what concerns the whole run. A failure makes the status 1.
    bool (*conclude)(void *settings, Report *report);
} Operation;
