// Matches predictions to the truth as COCO's evaluation does, at one threshold.
#pragma once

#include "rects/image_boxes.h"

typedef enum {
    VERDICT_FOUND,
    VERDICT_FALSE,
    VERDICT_MISSED,
    VERDICT_NONE, // a truth that was found, a crowd, or a prediction within a crowd
} Verdict;

// Fills a Verdict for each truth and then each prediction. Classes go by their names.
bool judge_boxes(const ImageBoxes *truth, const ImageBoxes *predictions, double min_iou,
                 uint8_t *verdicts, Report *report);
