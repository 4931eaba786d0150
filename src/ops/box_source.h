// RECTS, the boxes that a command reads, with the options for reading them.
#pragma once

#include <math.h>

#include "ops/operation.h"
#include "rects/formats/data_set.h"
#include "rects/image_boxes.h"

// This must be the first member of a command's settings.
typedef struct BoxSource {
    const char *columns, *names, *coco_images;
    double min_score, eps;
    int64_t min_neighbors;
    BoxOptions options;
    Catalogue catalogue;
    DataSet data_set;  // This is used if RECTS is a data.yaml.
    DataSet names_set; // This is used if --names is a data.yaml.
    bool is_truth; // These boxes are the ground truth, so --min-score is meant for the predictions.
} BoxSource;

#define BOX_SOURCE_DEFAULTS .min_score = NAN, .eps = NAN, .options.format = BOXES_DETECT

// A new image has no name to go by, so it is matched as standard input is.
static inline const char *path_for_matching(InputName name) {
    return name.path ? name.path : "-";
}

// Warns if --min-score has no scores to go by.
void box_source_check_scores(const BoxSource *source, Report *report);

// Matches the inputs to their entries, if they have any.
bool box_source_match(BoxSource *source, const InputName *inputs, size_t count, Report *report);

bool box_source_open_image(const BoxSource *source, InputName name, Shape shape, ScanCorner corner,
                           ImageBoxes *boxes, Report *report);

// Replaces `rects` with the boxes in whole pixels, grouped.
bool box_source_rects(const BoxSource *source, const Boxes *boxes, RectList *rects, Report *report);
