// What a command tells the runner, and what it gets from it.
#pragma once

#include <stdio.h>

#include "base/registry.h"
#include "commands/option.h"
#include "ops/operation.h"
#include "ops/tiling.h"
#include "ops/value.h"

enum {
    MAX_STEPS = 16,
    MAX_IMAGE_LISTS = 1000, // that the data.yaml files of a run name
    MAX_SIDE_FILES = 5 * (MAX_STEPS + 1) + MAX_IMAGE_LISTS,
};

// Where a command that prints writes a set of boxes instead.
typedef struct {
    const char *path; // NULL if it does not
    int format;       // a BoxFormat
    bool force;
    bool groups_by_default; // no option says how boxes are to be grouped
} BoxOutput;

typedef struct {
    InputName name;
    Shape shape; // all zero if it cannot be read, which has been said
} SizedInput;

struct BoxSet;

// The command line, as `prepare` sees and amends it.
typedef struct {
    char **operands; // a command takes those that are not images off the end
    size_t operand_count;
    bool has_input_list; // --files-from names more images
    bool recursive;
    const char *output;   // -o, or NULL
    bool has_pixel_limit; // --max-pixels was given
    bool has_format;
    bool is_later_step; // of a chain; its operands are only those after its --then
    ReadOptions read;
    const Value *background; // NULL unless it was given
    double min_visible;      // of a box that follows the pixels
    bool carries_shapes;     // to --rects-out

    // Set by `prepare`:
    bool makes_its_input; // one task with no input, named by -o
    bool writes_levels;   // results are named by level
    Size made_size;
    bool numbers_results, cuts_grid; // they are named by number, or by corner
    bool has_corners, has_classes;   // for a template to name
    bool sizes_differ;               // so a template can tell numbered results apart by size
    bool keeps_format;               // results default to the input's
    bool loses_places;               // boxes cannot follow
    struct BoxSource *boxes;         // the first RECTS that a step reads
    const struct DataSet *data_set;  // it names the inputs
    bool reads_labels_beside;        // each input's, as a data.yaml has it
    bool writes_gallery;
    BoxOutput box_output;
    Tiling tiling;            // with a layout, it stands in for the operation
    bool prefers_full_chroma; // JPEG output defaults to 4:4:4
    // Other files that the run reads, which no output may replace. "-" claims standard input.
    const char *side_files[MAX_SIDE_FILES];
    size_t side_file_count;
    size_t image_list_count; // how many of those are lists that a data.yaml names
} Invocation;

// It has an `operation`, or `print`.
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

    const Operation *operation;
    bool ends_chain;

    // For a command that writes text and takes no image options.
    bool (*print)(void *settings, const Invocation *invocation, FILE *out, Report *report);
    bool prints_about_images; // `print` is called for each image that the operands name

    // Stands in for `print` if there is a box output. The inputs are those that `prepare` left.
    bool (*collect_boxes)(void *settings, const SizedInput *inputs, size_t count,
                          struct BoxSet *set, Report *report);

    // Always called last, also if `prepare` failed or never ran.
    void (*release)(void *settings);
} Command;

#define REGISTER_COMMAND(command) REGISTER_IN(ncv_commands, Command, command)

typedef struct {
    const Command *command;
    void *settings;
} Step;
