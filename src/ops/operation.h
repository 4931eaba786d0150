// An operation takes a frame, and gives any number of frames.
#pragma once

#include "codec/regions.h"
#include "ops/findings.h"
#include "ops/row_window.h"
#include "ops/tiling.h"
#include "ops/value.h"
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
    const char *class_name; // It may be NULL.
    bool is_numbered, has_corner;
    TileAddress tile;
} ResultName;

typedef struct Slide Slide; // ops/slide.h defines it.

// Pixels, the image that they are part of, and what its file says about them.
typedef struct {
    Image pixels;
    Shape whole;
    size_t left, top; // The pixels start at this column and row of the whole image.
    Metadata metadata;
    Placement placement;
    // If this is not zero, the frame stands for an image of this size. `crop` and `resize` measure
    // by it, and the next `resize` step resamples the pixels.
    Size due_size;
    const Slide *slide; // It describes the input that the frame comes from, and may be NULL.
    ResultName name;
    uint64_t chance_key; // This stands for the input's name in random draws.
    bool is_named_ome;   // Its results have the name of an OME-TIFF, if they are TIFFs.
    bool is_shared;      // Other frames may look at these pixels.
} Frame;

// The new pixels have the old ones' size, but may have other channels or another type.
static inline void set_pixels(Frame *frame, Image pixels) {
    frame->pixels = pixels;
    frame->whole = resized(pixels.shape, frame->whole.width, frame->whole.height);
}

// Returns the number of colours if the samples are indices, and otherwise 0.
static inline size_t palette_size(const Frame *frame) {
    return frame->metadata.palette.colours.size / 3;
}

typedef struct {
    Frame frame;
    int level;
    size_t part;         // It is, or comes from, this result of the step that gathers strips.
    const Codec *format; // It is NULL unless this result needs another format than the rest.
    // A reference run may give an f64 image of the same size, with how far each sample may differ.
    Image tolerance;
} Result;

typedef ARRAY_OF(Result) Results;

// Where a level lies in an atlas.
typedef struct {
    size_t level, x, y, width, height;
} AtlasLevel;

typedef ARRAY_OF(AtlasLevel) AtlasLevels;

typedef struct {
    const char *path; // This is the path as given, or NULL if the command makes its input.
    // This is the part below the folder in which the file was found, or else the file's name.
    const char *relative_path;
    bool is_view; // It gets the random draws of the other images with its key.
} InputName;

// What an operation does to samples. The engine works out from this, and from each result's
// placement, what is still true of the input's metadata.
typedef enum {
    VALUES_MAPPED,   // The new samples mean something else.
    VALUES_BLENDED,  // They are weighted means of valid samples.
    VALUES_COLOURED, // Some pixels are painted with colours, which a palette may lack.
    VALUES_PAINTED,  // Some pixels are painted with a value that is an index if the others are.
    VALUES_PICKED,   // Each sample is one of the input's.
} Effect;

static inline bool needs_colours(Effect effect) {
    return effect < VALUES_PAINTED;
}

// Returns what still holds of `metadata` after this effect. Where pixels lie is not its concern.
Metadata metadata_after(Effect effect, Metadata metadata);

static inline void forget_bands(Metadata *metadata) {
    metadata->bands = NULL;
    metadata->items = NULL;
}

// One frame on its way through an operation.
typedef struct {
    Executor *exec;
    Frame input;       // It is upright, lies on the executor's device, and may be changed in place.
    void *input_state; // `open_input` made this.
    const Codec *format; // This is the format that the user chose, or NULL.
    size_t max_results;  // Memory has room for a list of this many. 0 sets no limit.
    Effect effect;       // The operation may refine this before it adds a result.
    bool is_reference;   // This is the plain C run of --verify.

    // The operation sets the rest.
    Results results;
    AtlasLevels atlas;
    // If the results are tiles, this describes the image that they are cut from.
    struct {
        Shape shape;
        Roles roles;
        Resolution resolution;
        size_t planes; // It is 0 unless the tiles are those of an OME-TIFF.
    } tiled;
    size_t heap_bytes; // `input_state` holds this much.
} Task;

// Fails unless the input may have this many results.
static inline bool check_result_count(const Task *task, size_t count) {
    Report *report = task->exec->report;
    if (count > MAX_RESULTS)
        return fail(report, "it would give more than %d results, which is the limit", MAX_RESULTS);
    return !task->max_results || count <= task->max_results ||
           fail_as(
               report, FAILURE_LONG_LIST,
               "listing %zu results takes %zuM, more than --max-memory allows; to see what this input needs, use --dry-run without --max-memory",
               count, divide_up(count * BYTES_PER_RESULT, 1 << 20));
}

// Gives a result its number among `count`. If an earlier step has numbered it too, the new numbers
// run through their range for each of the earlier ones.
static inline void number_result(ResultName *name, size_t index, size_t count) {
    name->number = name->is_numbered ? name->number * count + index : index;
    name->is_numbered = true;
}

// The result starts with the input's placement and name, and with what the task's effect leaves of
// its metadata. Returns NULL, and fails the task, if memory is short.
static inline Result *add_result(Task *task, Image image, int level) {
    Result result = {.frame = task->input, .level = level};
    result.frame.pixels = image;
    result.frame.metadata = metadata_after(task->effect, task->input.metadata);
    // The result of a strip is a strip too.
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
    free(task->atlas.items);
    *task = (Task){0};
}

// An operation at work on an input that arrives in strips. The operation's own type starts with
// this one, and is one block from malloc, which the engine frees.
typedef struct Gatherer Gatherer;
struct Gatherer {
    RowWindow input;    // The engine adds each strip to this, cut to the bounds of the regions.
    size_t keep_from;   // Before that, it drops the rows above this one.
    size_t max_results; // No strip completes more results than this.
    size_t left;        // If the input arrives in blocks, `input` holds the one at this column.
    // Adds the results that the new rows complete, each with its `part`. Their pixels have to stay
    // until the next call. While counting it is called once, and takes the most scratch memory that
    // any call does.
    void (*take)(Gatherer *gatherer, Task *task);
};

// What a step needs of its input's stored levels.
typedef struct {
    double shares[2];        // A level must have this share of the full picture's width and height.
    bool measures_full_size; // The results' sizes follow from the full picture's.
} LevelNeed;

// Only `effect` and `apply` are required. The hooks run on many threads at once.
typedef struct {
    // Runs once for each input, and sets `*state` to what that input alone needs. `slide`
    // describes the input, also in a later step of a chain.
    bool (*open_input)(const void *settings, InputName name, const Slide *slide, void **state,
                       Report *report);
    void (*close_input)(void *state);
    const Findings *(*findings)(const void *state);

    // The engine also asks this before it opens a palette image, to learn whether it needs colours.
    Effect (*effect)(const void *settings, const Metadata *input);
    // Runs to count, to work, and perhaps again to verify or to retry.
    void (*apply)(const void *settings, Task *task);
    bool leaves_input_unchanged;
    bool moves_pixels; // The operation moves pixels, so boxes have to move with them.
    // An operation that moves pixels also moves label masks. If it has this hook, a copy of its
    // settings is first changed so that it keeps every class, and pads with `fill`.
    void (*adapt_to_masks)(void *settings, const Value *fill);
    size_t settings_size;
    bool takes_strips; // `apply` may get any rows of the input, and gives those rows of one result.

    // An operation that takes strips may have to see them all first. This then gets each, on the
    // host, and last a task without pixels, for which it returns whether it wants them once more.
    bool (*survey)(const void *settings, Task *task);

    // Stands in for `apply` when the input arrives in strips of up to `strip_rows`. The task's
    // input has no pixels. Returns NULL on failure.
    Gatherer *(*gather)(const void *settings, Task *task, size_t strip_rows);
    // An input that is stored in cells can also arrive in square blocks, in reading order. The
    // first hook returns their side, or 0 if strips are better. `wanted` is a side to try, or 0.
    size_t (*choose_block_side)(const void *settings, Shape input, size_t wanted);
    Gatherer *(*gather_blocks)(const void *settings, Task *task, size_t side);
    // Lists the only parts of the input that the results show. `apply` may then get a frame whose
    // pixels cover no more than the bounds of those.
    void (*list_regions)(const void *settings, const Task *task, Areas *regions);
    // Only a first step with this hook gets a smaller level under --level auto. Such an operation
    // also honours its input's due size.
    LevelNeed (*level_need)(const void *settings, const Slide *slide);
    // The results are too many to list, so the operation always gathers. Its `apply` runs only
    // to count and to describe the chain, and gives one result of each shape.
    bool always_gathers;
} Operation;

typedef struct {
    const Operation *operation;
    const void *settings;
} Step;

// These serve as the `effect` of an operation that always does the same.
Effect picks_values(const void *settings, const Metadata *input);
Effect colours_values(const void *settings, const Metadata *input);
Effect maps_values(const void *settings, const Metadata *input);
