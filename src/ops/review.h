// drawrects --against: where a detector is right and wrong.
#pragma once

#include "ops/predictions.h"
#include "ops/summary.h"

typedef struct {
    PredictionOptions predictions;
    OverlapChoice overlap;
    double min_iou;
    size_t threads;
    bool keeps_scores; // The findings are to list each prediction's score.
} ReviewOptions;

typedef struct Review {
    Predictions predictions;
    Summary summary;
    bool keeps_scores;
    Names images; // These are the inputs' paths, in the order that settles ties of scores.
} Review;

// Indexed by Verdict.
extern const Rgb verdict_colours[VERDICT_NONE];

// Returns NULL on failure. The truth must outlive the review.
Review *review_open(const ReviewOptions *options, BoxSource *truth, Report *report);
void review_close(Review *review);

// Call this once the truth has been surveyed. `read` is NULL if the inputs are only names.
bool review_survey(Review *review, const InputName *inputs, size_t count, const ReadOptions *read,
                   Report *report);

// Judges an image, and adds it to the summary. Unless `shown` is NULL, it gets the boxes to draw,
// whose classes have a Verdict for a colour.
bool review_image(Review *review, InputName name, const ImageBoxes *truth, ImageBoxes *shown,
                  Findings *findings, Report *report);
// Counts the boxes of each class, for an image that is not compared with predictions.
bool count_by_class(const ImageBoxes *image, Findings *findings, Report *report);
