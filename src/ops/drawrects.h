// Drawing an input's boxes and shapes into a frame, or a detector's errors.
#pragma once

#include <stdatomic.h>

#include "ops/drawing.h"
#include "ops/review.h"
#include "rects/distinct_colours.h"

// These count, over the whole run, what was drawn but cannot be seen.
typedef struct {
    atomic_size_t empty, outside;
    atomic_bool has_hairlines;
} Unseen;

typedef struct {
    BoxSource source;
    const char *colour_text, *thickness_text, *font_path;
    const char *predictions_path, *summary_path;
    bool filled, no_labels, no_pictures, only_errors, has_viewer;
    bool has_no_images; // The inputs are the names in `stated_images`, and no files.
    Names stated_images;
    int palette, split, overlap;
    int64_t class_offset;
    double min_iou;
    Style style;
    Rgb distinct_colours[DISTINCT_COLOUR_COUNT];
    Review *review; // NULL without --against
    Unseen *unseen;
    const struct Request *request;
} DrawrectsSettings;

extern const Operation drawrects_operation;
