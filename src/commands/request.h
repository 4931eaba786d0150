// What the user asked of the whole run, apart from the commands and their own options.
#pragma once

#include "flow/flow.h"

typedef enum {
    DEVICE_AUTO,
    DEVICE_CPU,
    DEVICE_GPU,
} DeviceChoice;

// Whether results are files of their own, or are packed together.
typedef enum {
    PACKING_NONE,
    PACKING_TAR,
    PACKING_BY_ARCHIVE, // Each input archive gets a tar.
    PACKING_PARTS,      // Each tar takes `archive_size` samples.
    PACKING_STACK,
} Packing;

// How --cover and --center round sizes and offsets.
typedef enum {
    ROUNDING_NEAREST,
    ROUNDING_TORCHVISION,
} Rounding;

typedef enum {
    LEVEL_NOT_GIVEN,
    LEVEL_NUMBERED,
    LEVEL_AUTO,
} LevelChoice;

// A pointer is NULL where its option was not given.
typedef struct Request {
    // These choose the inputs, and say how they are read.
    char **operands;
    size_t operand_count;
    const char *files_from;
    bool nul_separated, recursive;
    size_t shard_index, shard_count;
    ReadOptions read;
    bool takes_all_pages;
    // These apply to the inputs alone, and not to their masks or to a command's other images.
    LevelChoice level_choice;
    size_t level;
    double input_mpp; // It is 0 unless it was given.

    // These apply to every step that has a use for them.
    Rounding rounding;
    int64_t seed;

    // These say where results go, and how they are written.
    bool keeps_results; // They stay in memory, for the library's caller, and nothing is written.
    const char *output;
    const Codec *format;
    WriteOptions write;
    unsigned given_write_options; // This is the set of each WriteOption that the user gave.
    const Value *background;
    bool skip_existing, force;
    Packing packing;
    int64_t archive_size;
    // The first members of samples are not read, and the second are copied even if they hold
    // geometry. Commas separate the fields.
    const char *dropped_fields, *kept_fields;
    uint32_t checksum; // This stands for the commands, and the options that change their results.
    const char *rects_out;
    bool omits_shapes;   // Box files get only the boxes, though cuts still go by their shapes.
    bool carries_shapes; // The format of --rects-out holds shapes as well as boxes.
    bool carries_fields; // It is COCO, which also holds the fields that are only copied.
    double min_visible;  // It is NAN if it was not given; see follow_boxes.

    // Each input has a label mask in the first folder, which follows its results into the second.
    const char *masks, *masks_out;
    bool masks_are_fields; // `masks` is no folder, but the field of a member in each sample.
    Value mask_fill;
    bool has_mask_fill; // The user gave it.

    // These say how the run works.
    DeviceChoice device;
    size_t gpu_index;
    double gpu_start_ms; // `auto` expects CUDA to take this long. 0 uses the GPU for everything.
    size_t threads;
    size_t strip_rows; // 0 lets each image have the height that suits it.
    AllocatorKind allocator;
    size_t max_memory; // 0 takes a share of what is free.
    bool dry_run, verify, times_stages;
} Request;

static inline bool writes_tars(const Request *request) {
    return request->packing && request->packing != PACKING_STACK;
}
