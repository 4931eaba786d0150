// The options by which commands take RECTS, and the reading and matching that those ask for.
#pragma once

#include "commands/command.h"
#include "rects/overlap.h"

#define EPS_OPTION                                                                                 \
    OPTION_OF(BoxSource, "eps", NUMBER, eps, .is_rare = true, .value_name = "E",                   \
              .help = "how far the edges of similar boxes may differ, as a fraction of their "     \
                      "size (0.2)")

#define SPLIT_OPTION                                                                               \
    OPTION("split", CHOICE, split, .is_rare = true, .choices = split_names,                        \
           .help = "take only this split of a data.yaml")

#define OVERLAP_OPTION                                                                             \
    OPTION("overlap", CHOICE, overlap, .is_rare = true, .choices = overlap_names,                  \
           .help = "measure IoU on oriented boxes, polygons and masks, or only on boxes "          \
                   "(shapes)")

#define BOX_SOURCE_OPTIONS                                                                         \
    OPTION_OF(BoxSource, "min-score", NUMBER, min_score, .value_name = "S",                        \
              .help = "leave out boxes that score below S"),                                       \
        OPTION_OF(BoxSource, "names", PATH, names, .value_name = "FILE",                           \
                  .help = "the names of classes 0, 1, 2 ..., one per line"),                       \
        OPTION_OF(BoxSource, "rects-format", CHOICE, options.format, .is_rare = true,              \
                  .choices = box_format_names, .help = "the format of RECTS (detected)"),          \
        OPTION_OF(BoxSource, "columns", TEXT, columns, .is_rare = true, .value_name = "LIST",      \
                  .help = "the columns of a file without a header (score,x,y,w,h), or what its "   \
                          "headers mean (class=cell_type)"),                                       \
        OPTION_OF(BoxSource, "coco-images", PATH, coco_images, .is_rare = true,                    \
                  .value_name = "FILE",                                                            \
                  .help = "an annotations file that names the images and classes of COCO results")

bool box_source_open(BoxSource *source, const char *path, Invocation *invocation, Report *report);
void box_source_close(BoxSource *source);

// --split is wrong usage unless a data.yaml names the inputs.
bool check_split(int split, bool names_inputs, Report *report);
// Makes the images of a data.yaml the run's inputs.
bool box_source_take_inputs(BoxSource *source, int split, Invocation *invocation, Report *report);
// For boxes that are to be written, this makes a wrong image size an error, and fails if the source
// has no entries. The advice is for an image whose sides are only swapped.
bool box_source_prepare_writing(BoxSource *source, const char *advice_for_swapped_sides,
                                Report *report);

// Matches the inputs to their entries, and fails if none has one.
bool box_source_survey(BoxSource *source, const InputName *inputs, size_t count, Report *report);
// Logs how many images and entries found no match, and then `ending`, which may be "". Returns
// false if RECTS names no image.
bool box_source_tell_of_unmatched(const BoxSource *source, const char *ending, Report *report);
// Logs the same, but only if there are any.
void box_source_conclude(const BoxSource *source, Report *report);
// Logs the entries of predictions that have no image, and warns if that is all of them and the
// truth does not know their images either.
void box_source_tell_of_strays(const BoxSource *source, const BoxSource *truth, Report *report);
