// Matches an image's predictions to its true objects, as COCO's evaluation does. Difficult objects
// count as in Pascal VOC's.
#pragma once

#include "rects/overlap.h"

typedef enum {
    VERDICT_FOUND,
    VERDICT_FALSE,
    VERDICT_MISSED,
    VERDICT_IGNORED, // a crowd or a difficult object
    VERDICT_NONE,    // a true object that was found, or a prediction of one that is ignored
} Verdict;

enum {
    // AP is a mean over this many thresholds of overlap, which go from 0.5 to 0.95.
    THRESHOLD_COUNT = 10,
    // AP takes only this many of the best predictions of a class in an image.
    MAX_RANKED_PREDICTIONS = 100,
};

typedef struct {
    uint32_t class_number; // The caller sets this, with one numbering from 0 for both sides.
    // The rest is for predictions. A false one may lie on a missed object of another class, whose
    // index this is. Otherwise it is NO_NAME.
    uint32_t confused_with;
    // This is its place, from 0, among the predictions of its class in the image.
    uint32_t rank;
    // These have a bit for each of AP's thresholds.
    uint16_t finds_at, is_ignored_at;
    uint8_t verdict;
} Judgement;

// There is a judgement for each true box, and then one for each prediction. `min_iou` decides the
// verdicts.
bool judge_boxes(const ImageBoxes *truth, const ImageBoxes *predictions, OverlapChoice overlap,
                 double min_iou, Judgement *judgements, Report *report);
