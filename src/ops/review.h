// drawrects --against: where a detector is right and wrong.
#pragma once

#include <pthread.h>

#include "ops/box_source.h"
#include "rects/judge.h"

typedef struct {
    BoxSource predictions; // Its options are borrowed from those of the ground truth.
    double min_iou;
    pthread_mutex_t lock;
    Findings totals; // These are the counts of each class over the whole run.
    Names classes;   // These are copies of the classes' names, which have to outlive each image.
} Review;

// Indexed by Verdict.
extern const Rgb verdict_colours[VERDICT_NONE];

// Returns NULL on failure.
Review *review_open(const char *path, const BoxSource *truth, double min_iou, bool recursive,
                    Report *report);
void review_close(Review *review);

// Fills `shown` with the found, false and missed boxes, whose classes have a Verdict for a colour.
// The findings refer to `truth` and `shown`.
bool review_image(Review *review, InputName name, Shape shape, const ImageBoxes *truth,
                  ImageBoxes *shown, Findings *findings, Report *report);
// Counts the boxes of each class, for an image that is not compared with predictions.
bool count_by_class(const ImageBoxes *image, Findings *findings, Report *report);

// Logs precision and recall by class.
void review_conclude(const Review *review, Report *report);
