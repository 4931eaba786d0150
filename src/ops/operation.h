// What a command does to pixels: frames in, frames out.
#pragma once

#include "base/array.h"
#include "codec/codec.h"
#include "ops/findings.h"
#include "rects/placement.h"

enum {
    NO_LEVEL = -1,
    MAX_RESULTS = 1 << 20, // of one input
    FEW_RESULTS = 64,
    BYTES_PER_RESULT = 2048, // This covers its frame, path, destination and commands.
};

// What tells a result from the others of its input.
typedef struct {
    size_t number, x, y;
    const char *class_name; // may be NULL
    bool is_numbered, has_corner;
} ResultName;

// Pixels, the image that they are part of, and what its file says about them.
typedef struct {
    Image pixels;
    Shape whole;
    size_t top; // the row of that image at which the pixels start
    Metadata metadata;
    Placement placement;
    ResultName name;
    bool is_shared; // other frames may look at these pixels
} Frame;

// The number of colours if the samples are indices, else 0.
static inline size_t palette_size(const Frame *frame) {
    return frame->metadata.palette.colours.size / 3;
}

typedef struct {
    Frame frame; // it gets its metadata after `apply`
    int level;
    size_t part; // which result of the first step that gathers strips it is, or comes from
    // Optional, from a reference run: f64 of the same size, how far each sample may differ.
    Image tolerance;
} Result;

typedef ARRAY_OF(Result) Results;

// Where a level lies in an atlas.
typedef struct {
    size_t level, x, y, width, height;
} AtlasPlace;

typedef ARRAY_OF(AtlasPlace) AtlasPlaces;

typedef struct {
    const char *path;          // as given; NULL if the command makes its input
    const char *relative_path; // below the folder it was found in; else the file's name
} InputName;

typedef struct {
    Image pixels;
    size_t top;
} InputStrip;

typedef struct Task Task;

// Stands in for the pixels of an input that is read in strips. Its own type starts with this one.
typedef struct Feed Feed;
struct Feed {
    size_t rows; // of the tallest strip
    // First takes away the results that the task has so far. False after the last strip.
    bool (*next)(Feed *feed, Task *task, InputStrip *strip);
};

// One frame on its way through an operation.
struct Task {
    Executor *exec;
    Frame input;         // upright, on the executor's device; may be changed in place
    void *input_state;   // from `open_input`
    Feed *feed;          // NULL unless it gathers an input that is read in strips
    const Codec *format; // what the user chose, else NULL
    size_t max_results;  // Memory has room for a list of this many. 0 sets no limit.
    bool is_reference;   // this is the plain C run of --verify

    // Set by `apply`.
    Results results;
    AtlasPlaces places;
    size_t heap_bytes;  // what `input_state` holds
    bool keeps_profile; // samples still mean the colours that they did
    bool keeps_maxval;  // white is the sample that it was
    bool keeps_nodata;  // so is the sample that means no measurement; `keeps_maxval` implies it
    bool keeps_place;   // each pixel lies where it did
    bool keeps_palette; // samples are still the input's indices
};

// Fails unless the input may have this many results.
static inline bool check_result_count(const Task *task, size_t count) {
    Report *report = task->exec->report;
    if (count > MAX_RESULTS)
        return fail(report, "it would give %zu results or more, but the limit is %d", count,
                    MAX_RESULTS);
    return !task->max_results || count <= task->max_results ||
           fail_as(
               report, FAILURE_LONG_LIST,
               "listing %zu results takes %zuM, more than --max-memory allows; a --dry-run without that option gives the memory that this input needs",
               count, divide_up(count * BYTES_PER_RESULT, 1 << 20));
}

// For an operation that gathers strips. `strip` starts as zero, and a whole input is one.
static inline bool next_strip(Task *task, InputStrip *strip) {
    if (task->feed)
        return task->feed->next(task->feed, task, strip);
    bool is_first = !strip->pixels.shape.height;
    *strip = (InputStrip){task->input.pixels, 0};
    return is_first;
}

// Gives a result its number among `count`, inside the number that an earlier step gave.
static inline void number_result(ResultName *name, size_t index, size_t count) {
    name->number = name->is_numbered ? name->number * count + index : index;
    name->is_numbered = true;
}

// It lies where the input does, and has its name. NULL if memory is short, which fails the task.
static inline Result *add_result(Task *task, Image image, int level) {
    Result result = {.frame = task->input, .level = level};
    result.frame.pixels = image;
    // A strip's result is a strip too.
    bool is_strip = task->input.pixels.shape.height &&
                    task->input.pixels.shape.height < task->input.whole.height;
    result.frame.whole =
        is_strip ? resized(image.shape, image.shape.width, task->input.whole.height) : image.shape;
    return ARRAY_APPEND(task->results, result, task->exec->report)
               ? &task->results.items[task->results.count - 1]
               : NULL;
}

static inline void task_release(Task *task) {
    free(task->results.items);
    free(task->places.items);
    *task = (Task){0};
}

typedef enum {
    NEEDS_WHOLE_INPUT,
    TAKES_EACH_STRIP, // `apply` may get any rows of the input, and gives those of its one result
    GATHERS_STRIPS,   // it reads with next_strip, and sets the `part` of each result
} StripUse;

// Only `apply` is required. Hooks that take constant settings run on many threads.
typedef struct {
    // Sees the inputs of every shard, skipped or not. The paths live until `conclude` returns; the
    // array does not.
    bool (*survey)(void *settings, const InputName *inputs, size_t count, Report *report);

    // Once for each input, before `apply`: sets `*state` to what that input alone needs. `shape`
    // is the upright input's, also in a later step of a chain.
    bool (*open_input)(const void *settings, InputName name, Shape shape, void **state,
                       Report *report);
    void (*close_input)(void *state);

    // It runs to count, to work, and perhaps again to verify or to retry.
    void (*apply)(const void *settings, Task *task);

    StripUse (*strip_use)(const void *settings);
    bool only_reads; // its input

    // After the last input; logs what concerns the whole run. A failure makes the status 1.
    bool (*conclude)(void *settings, Report *report);
    const Findings *(*findings)(const void *state); // of `open_input`
} Operation;
