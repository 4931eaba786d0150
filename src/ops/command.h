// What a command tells the runner, and what it gets from it.
#pragma once

#include <stdio.h>

#include "base/registry.h"
#include "codec/decode.h"
#include "ops/option.h"

enum {
    MAX_RESULTS = 64, // a side of 64 bits halves no more often
    MAX_SIDE_FILES = 8,
    NO_LEVEL = -1,
};

// The command line, as `prepare` sees and amends it.
typedef struct {
    char **operands; // a command takes those that are not images off the end
    size_t operand_count;
    bool has_input_list; // --files-from names more images
    bool recursive;
    ReadOptions read;

    // Set by `prepare`:
    bool makes_its_input;     // one task with no input, named by -o
    bool writes_levels;       // results are named by level
    bool prefers_full_chroma; // JPEG output defaults to 4:4:4
    // Other files that the run reads, which no output may replace. "-" claims standard input.
    const char *side_files[MAX_SIDE_FILES];
    size_t side_file_count;
} Invocation;

typedef struct {
    Image image;
    int level;
    // Optional, from a reference run: f64 of the same size, how far each sample may differ.
    Image tolerance;
} Result;

// Where a level lies in an atlas.
typedef struct {
    size_t level, x, y, width, height;
} Place;

// One input on its way through a command.
typedef struct {
    Executor *exec;
    const char *path;          // as given; NULL if the command makes its input
    const char *relative_path; // below the folder it was found in; else the file's name
    Image input;               // upright, on the executor's device; may be changed in place
    bool input_is_indices;     // --palette-index found a palette
    size_t palette_size;       // its number of colours
    Format format;             // what the user chose, else FORMAT_NONE
    bool is_reference;         // this is the plain C run of --verify
    const void *input_state;   // from `open_input`

    // Set by `apply`. Results share one type and channel count.
    Result results[MAX_RESULTS];
    size_t result_count;
    Place places[MAX_RESULTS];
    size_t place_count;
    bool keeps_profile; // samples still mean the colours that they did
    bool keeps_palette; // samples are still the input's indices
} Task;

static inline Result *add_result(Task *task, Image image, int level) {
    Result *result = &task->results[task->result_count++];
    result->image = image;
    result->level = level;
    return result;
}

typedef struct {
    const char *path, *relative_path; // as in Task
} InputName;

// Only `apply` or `print` is required. Hooks that take constant settings run on many threads.
typedef struct {
    const char *name;
    const char *summary;  // one line
    const char *usage;    // what follows the name; a line for each form
    const char *examples; // a line each
    const Option *options;
    const void *defaults; // the settings before options are applied
    size_t settings_size;

    // Checks options against each other (FAILURE_USAGE) and loads what all inputs share.
    bool (*prepare)(void *settings, Invocation *invocation, Report *report);

    // Sees the inputs of every shard, skipped or not. The paths live until `conclude` returns; the
    // array does not.
    bool (*survey)(void *settings, const InputName *inputs, size_t count, Report *report);

    // Once for each input, before `apply`: sets `*state` to what that input alone needs.
    // Of the task, only the paths and the input's shape are set.
    bool (*open_input)(const void *settings, const Task *task, void **state, Report *report);
    void (*close_input)(void *state);

    // The operation. It runs to count, to work, and perhaps again to verify or to retry.
    void (*apply)(const void *settings, Task *task);

    // After the last input; logs what concerns the whole run. A failure makes the status 1.
    bool (*conclude)(void *settings, Report *report);

    // Instead of `apply`, for a command that writes text and takes no image options.
    bool (*print)(void *settings, const Invocation *invocation, FILE *out, Report *report);
    bool prints_about_images; // `print` is called for each image that the operands name

    // Always called last, also if `prepare` failed or never ran.
    void (*release)(void *settings);
} Command;

#define REGISTER_COMMAND(command) REGISTER_IN(ncv_commands, Command, command)
