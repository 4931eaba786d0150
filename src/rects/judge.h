// Matches predictions to the truth as COCO's evaluation does, at one threshold.
#pragma once

#include "rects/image_boxes.h"

typedef enum {
    VERDICT_FOUND,
    VERDICT_FALSE,
    VERDICT_MISSED,
    VERDICT_NONE, // a truth that was found, a crowd, or a prediction within a crowd
} Verdict;

// Fills in a Verdict for each true box, and then one for each prediction. Classes are compared by
// name.
bool judge_boxes(const ImageBoxes *truth, const ImageBoxes *predictions, double min_iou,
                 uint8_t *verdicts, Report *report);
