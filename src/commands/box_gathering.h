// What grouprects and convertrects share: the options that say where boxes come from and go, and
// gathering them into the set that the run writes.
#pragma once

#include "commands/box_options.h"

// This must be the first member of the command's settings.
typedef struct {
    BoxSource source;
    Size size;
    int format, split;
    const char *output;
    char *images;
} GatheringSettings;

extern const char *const output_format_names[];

#define GATHERING_DEFAULTS .format = -1, .split = EVERY_SPLIT

#define GATHERING_OPTIONS                                                                          \
    OPTION_OF(GatheringSettings, "to", CHOICE, format, .choices = output_format_names,             \
              .help = "the format to write (default: the one that -o implies, else csv)"),         \
        OPTION_OF(GatheringSettings, "output", PATH, output, .value_name = "PATH", .letter = 'o',  \
                  .help = "a file, or a folder for YOLO (standard output)"),                       \
        OPTION_OF(GatheringSettings, "images", PATH, images, .value_name = "DIR",                  \
                  .help = "take the names and sizes of the images from this folder"),              \
        OPTION_OF(GatheringSettings, "split", CHOICE, split, .choices = split_names,               \
                  .help = "take only this split of a data.yaml"),                                  \
        BOX_SOURCE_OPTIONS,                                                                        \
        OPTION_OF(GatheringSettings, "size", SIZE, size, .value_name = "WxH",                      \
                  .help = "the size of the images, for boxes with normalised coordinates")

// Checks the options, and declares the run's output. `first_path` is the first RECTS.
bool gathering_declare(const GatheringSettings *settings, const char *first_path,
                       Invocation *invocation, Report *report);
// Opens one RECTS, after gathering_declare.
bool gathering_open(const GatheringSettings *settings, BoxSource *source, const char *path,
                    Invocation *invocation, Report *report);
// Makes --images the run's inputs. Call it after the last use of the operands.
void gathering_take_images(const GatheringSettings *settings, Invocation *invocation);

// To initialise it, set the members down to `context` and zero the rest.
typedef struct {
    const GatheringSettings *settings;
    const SizedInput *inputs;
    size_t input_count;
    BoxSet *set;
    // Unless this is NULL, it may change each image's boxes before they join the set.
    bool (*change)(void *context, ImageBoxes *image, Report *report);
    void *context;

    uint32_t source_count;
    bool has_failures, replaces_a_source;
    bool has_unfit_images; // Some input cannot be read, or is not the image that was annotated.
    Boxes boxes;
} BoxGathering;

// Adds the images and boxes of one RECTS. An image whose boxes are bad is logged and left out.
bool gather_boxes(BoxGathering *gathering, BoxSource *source, Report *report);
// Finishes the set, unless the report has failed, and releases the rest.
bool gathering_finish(BoxGathering *gathering, const ClassNames *names, Report *report);
