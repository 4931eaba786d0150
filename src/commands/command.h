// A command turns its options into steps, and declares what the run has to know about them.
#pragma once

#include <stdio.h>

#include "base/registry.h"
#include "commands/option.h"
#include "commands/request.h"
#include "ops/box_source.h"
#include "ops/chance.h"
#include "rects/box_set.h"

enum {
    MAX_IMAGE_LISTS = 1000, // The data.yaml files of a run may name this many in all.
    MAX_MERGED_SOURCES = 1000,
    MAX_SIDE_FILES = 5 * (MAX_COMMANDS + 1) + MAX_IMAGE_LISTS + MAX_MERGED_SOURCES,
};

// What the commands of a run declare, all together.
typedef struct {
    struct {
        Size made_size;             // The run has no input file, but makes one image of this size.
        const DataSet *data_set;    // This names the inputs.
        const Names *stated_images; // These names are the inputs, and no file is opened for them.
        bool needs_only_headers, must_be_sound;
        bool wants_srgb, wants_no_profile, wants_indices, expects_alpha;
        bool needs_pixel_size, needs_tissue;
    } inputs;

    // These say what tells the results of one input apart, and what else a template may name.
    struct {
        bool by_level, by_number, by_corner;
        bool has_corners, has_classes, sizes_differ;
    } names;

    struct {
        bool hides_pixels; // The user may count on the input's old pixels being gone.
        bool keeps_format; // Results prefer their input's format.
        bool prefers_full_chroma;
        bool may_be_padded;
        bool has_gallery;
        bool are_only_counts;     // The steps count what each input has, and give no image.
        struct Review *review;    // The first step that judges predictions has this.
        const char *summary_path; // The review's summary goes here.
        Tiling tiling;
    } results;

    struct {
        BoxSource *first;       // This is the first RECTS that a command reads.
        bool lie_beside_inputs; // Each input has a label file, as in a data.yaml's set.
        bool cannot_follow;     // The results are tiles or an atlas.
        const char *output;     // The run's only result is a set of boxes, which goes here.
        BoxFormat output_format;
        bool has_several_sources; // That set merges several RECTS.
    } boxes;

    // The run also reads these, so no output may replace them. "-" stands for standard input.
    struct {
        const char *paths[MAX_SIDE_FILES];
        size_t count, image_list_count;
    } side_files;

    bool only_prints; // The command's `print` does all the work, and no image is read.
} Declarations;

// One command on the command line, as its `prepare` sees it.
typedef struct {
    const Request *request;
    Declarations *declared;
    char **operands; // These are its own. It takes those that are not images off the end.
    size_t operand_count;
    bool has_other_inputs; // --files-from, or the operands of a later command, name images too.
    bool follows_another;  // It comes after --then.
    bool follows_cut;      // An earlier command may cut something off the picture.
    Chance chance;         // The command's random draws start from this.
    // The command means these steps. The first starts as the command's own operation.
    Step steps[3];
} Invocation;

static inline void declare_side_file(const Invocation *invocation, const char *path) {
    for (size_t i = 0; i < invocation->declared->side_files.count; i++)
        if (invocation->declared->side_files.paths[i] == path)
            return;
    if (path)
        invocation->declared->side_files.paths[invocation->declared->side_files.count++] = path;
}

typedef struct {
    InputName name;
    Shape shape; // It is all zero if the input cannot be read, which has been reported.
    ScanCorner scan_corner;
} SizedInput;

// Only the texts and the options are required.
typedef struct {
    const char *name;
    const char *summary;  // This is one line.
    const char *usage;    // This is what follows the name, with a line for each form.
    const char *examples; // Each has a line.
    const Option *options;
    const void *defaults; // These are the settings before the options are applied.
    size_t settings_size;

    // A command that gives images has this, and takes all common options. One that gives text takes
    // only those that it lists here, separated by spaces.
    const Operation *operation;
    const char *common_options;
    bool ends_chain;
    bool cuts; // Its results may show only a part of its input.

    // Checks the options against each other, and loads what all inputs share.
    bool (*prepare)(void *settings, Invocation *invocation, Report *report);
    // Sees the inputs of every shard. Their paths live until `conclude` returns, but not the array.
    bool (*survey)(void *settings, const InputName *inputs, size_t count, Report *report);
    // Runs after the last input, and logs what concerns the whole run.
    void (*conclude)(void *settings, Report *report);
    // Always runs last, also if `prepare` failed or never ran.
    void (*release)(void *settings);

    // A command that gives text does so in one of three ways. This one reads no image.
    bool (*print)(void *settings, FILE *out, Report *report);
    // This one writes about one input, from any thread. It returns false if memory is short.
    bool (*describe)(const void *settings, const char *path, const Source *source,
                     const Report *report, FILE *out);
    // This one fills the set of boxes that the run writes.
    bool (*collect_boxes)(void *settings, const SizedInput *inputs, size_t count, BoxSet *set,
                          Report *report);
} Command;

#define REGISTER_COMMAND(command) REGISTER_IN(ncv_commands, Command, command)

static inline bool command_takes(const Command *command, const Option *common) {
    return command->operation || index_among(span_of(common->name), command->common_options) >= 0;
}
