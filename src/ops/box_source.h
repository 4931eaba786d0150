// RECTS and the options for reading it, which several commands share.
#pragma once

#include <math.h>

#include "commands/command.h"
#include "rects/formats/data_set.h"
#include "rects/image_boxes.h"

// It comes first in a command's settings.
typedef struct BoxSource {
    const char *columns, *names, *coco_images;
    double min_score, eps;
    int64_t min_neighbors;
    BoxOptions options;
    Catalogue catalogue;
    DataSet data_set;  // where RECTS is a data.yaml
    DataSet names_set; // where --names is one
    bool is_truth;     // --min-score is meant for other boxes
} BoxSource;

#define BOX_SOURCE_DEFAULTS .min_score = NAN, .eps = NAN, .options.format = BOXES_DETECT

#define EPS_OPTION                                                                                 \
    OPTION_OF(BoxSource, "eps", NUMBER, eps, .value_name = "E",                                    \
              .help =                                                                              \
                  "how far the edges of alike boxes may differ, as a share of their size (0.2)")

#define SPLIT_OPTION                                                                               \
    OPTION("split", CHOICE, split, .choices = split_names,                                         \
           .help = "only this part of the set that a data.yaml describes")

#define BOX_SOURCE_OPTIONS                                                                         \
    OPTION_OF(BoxSource, "min-score", NUMBER, min_score, .value_name = "S",                        \
              .help = "leave out boxes that score below S"),                                       \
        OPTION_OF(BoxSource, "names", PATH, names, .value_name = "FILE",                           \
                  .help = "the names of classes 0, 1, 2 ..., one a line"),                         \
        OPTION_OF(BoxSource, "rects-format", CHOICE, options.format, .choices = box_format_names,  \
                  .help = "the format of RECTS (detected)"),                                       \
        OPTION_OF(                                                                                 \
            BoxSource, "columns", TEXT, columns, .value_name = "LIST",                             \
            .help = "the order of bare rows (score,x,y,w,h), or other headers (class=cell_type)"), \
        OPTION_OF(BoxSource, "coco-images", PATH, coco_images, .value_name = "FILE",               \
                  .help = "an annotations file that names the images and classes of COCO results")

bool box_source_open(BoxSource *source, const char *path, Invocation *invocation, Report *report);
// --split is wrong usage unless a data.yaml names the inputs.
bool check_split(int split, bool names_inputs, Report *report);
// For a data.yaml: its images become the run's inputs.
bool box_source_take_inputs(BoxSource *source, int split, Invocation *invocation, Report *report);
// For boxes that are to go to a box file. It fails if the source has no entries, and from then on
// each image fails whose size is not the stated one.
bool box_source_prepare_writing(BoxSource *source, const char *advice_for_swapped_sides,
                                Report *report);
// Warns if --min-score has nothing to go by.
void box_source_check_scores(const BoxSource *source, Report *report);
void box_source_close(BoxSource *source);

// Matches the inputs to their entries, and fails if none has one.
bool box_source_survey(BoxSource *source, const InputName *inputs, size_t count, Report *report);
// Logs how many found no match, and then `ending`, which may be "". False if RECTS names no image.
bool box_source_tell_of_unmatched(const BoxSource *source, const char *ending, Report *report);
// The same, only if there are any.
void box_source_conclude(const BoxSource *source, Report *report);

// Only of entries, for boxes that many images rightly lack.
void box_source_tell_of_strays(const BoxSource *source, Report *report);

bool box_source_open_image(const BoxSource *source, InputName name, Shape shape, ImageBoxes *boxes,
                           Report *report);

// Replaces `rects` with the boxes in whole pixels, grouped.
bool box_source_rects(const BoxSource *source, const Boxes *boxes, RectList *rects, Report *report);
