// The predictions of drawrects --against, read so that their images and classes are the truth's.
#pragma once

#include "codec/options.h"
#include "ops/box_source.h"
#include "rects/numbering.h"

#define UNSTATED_OFFSET INT64_MIN

// What the user has said about the predictions.
typedef struct {
    const char *path;
    int64_t class_offset; // It may be UNSTATED_OFFSET.
    bool reads_shapes, recursive;
} PredictionOptions;

// Zeroed predictions are closed.
typedef struct {
    BoxSource source; // Its options are borrowed from those of the truth.
    const BoxSource *truth;
    Numbering numbering;
    bool has_stated_offset, has_shapes, is_coco;
} Predictions;

// If the predictions have polygons or masks, this reads those of the truth as well.
bool predictions_open(Predictions *predictions, const PredictionOptions *options, BoxSource *truth,
                      Report *report);
void predictions_close(Predictions *predictions);

// Matches the inputs to their entries, and settles how the classes are numbered. That may look into
// the headers of some images, unless `read` is NULL. The truth must have been surveyed.
bool predictions_survey(Predictions *predictions, const InputName *inputs, size_t count,
                        const ReadOptions *read, Report *report);

// Finds the size that the truth or the predictions state for an image, which is 0x0 if they state
// none. It fails if the size is needed then.
bool find_stated_shape(const Predictions *predictions, InputName name, Shape *shape,
                       Report *report);

bool predictions_open_image(const Predictions *predictions, InputName name, Shape shape,
                            ScanCorner corner, ImageBoxes *image, Report *report);
