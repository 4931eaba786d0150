// RECTS and the options for reading it, which drawrects and grouprects share.
#pragma once

#include <math.h>

#include "ops/command.h"
#include "rects/catalogue.h"

// It comes first in a command's settings.
typedef struct {
    const char *columns, *names, *coco_images;
    double min_score, eps;
    int64_t min_neighbors;
    BoxOptions options;
    Catalogue catalogue;
} BoxSource;

#define BOX_SOURCE_DEFAULTS .min_score = NAN, .eps = NAN, .options.format = BOXES_DETECT

// clang-format off
#define BOX_SOURCE_OPTIONS                                                                         \
    {.name = "eps", .kind = OPTION_NUMBER, .offset = offsetof(BoxSource, eps),                     \
     .value_name = "E",                                                                            \
     .help = "how far the edges of alike boxes may differ, as a share of their size (0.2)"},       \
    {.name = "min-score", .kind = OPTION_NUMBER, .offset = offsetof(BoxSource, min_score),         \
     .value_name = "S",                                                                            \
     .help = "leave out boxes that score below S"},                                                \
    {.name = "names", .kind = OPTION_PATH, .offset = offsetof(BoxSource, names),                   \
     .value_name = "FILE",                                                                         \
     .help = "the names of classes 0, 1, 2 ..., one a line"},                                      \
    {.name = "rects-format", .kind = OPTION_CHOICE, .offset = offsetof(BoxSource, options.format), \
     .choices = box_format_names,                                                                  \
     .help = "the format of RECTS (detected)"},                                                    \
    {.name = "columns", .kind = OPTION_TEXT, .offset = offsetof(BoxSource, columns),               \
     .value_name = "LIST",                                                                         \
     .help = "the order of bare rows (score,x,y,w,h), or other headers (class=cell_type)"},        \
    {.name = "coco-images", .kind = OPTION_PATH, .offset = offsetof(BoxSource, coco_images),       \
     .value_name = "FILE",                                                                         \
     .help = "an annotations file that names the images and classes of COCO results"}
// clang-format on

// Takes RECTS off the end of the operands, of which there is at least one.
bool box_source_open(BoxSource *source, Invocation *invocation, Report *report);
void box_source_close(BoxSource *source);

// Replaces `rects` with the selected boxes in pixels, filtered by score and grouped.
bool box_source_rects(const BoxSource *source, BoxSelection selection, double width, double height,
                      RectList *rects, Report *report);
