#include "rects/judge.h"

#include <math.h>

// Returns the IoU. If the truth is a crowd, it returns the fraction of the prediction that lies
// within the crowd instead.
static double overlap(const Box *prediction, const Box *truth) {
    double shared = shared_area(prediction, truth);
    return shared > 0 ? shared / (truth->is_crowd ? box_area(prediction)
                                                  : box_area(prediction) + box_area(truth) - shared)
                      : 0;
}

// Returns the best match for a prediction. A single object beats any crowd, then the greater
// overlap wins, and then the box that is later in the file.
static uint32_t best_truth(const ImageBoxes *truth, const Box *prediction, Span name,
                           double min_iou, const uint8_t *verdicts) {
    uint32_t best = NO_NAME;
    double most = 0;
    BoxRange near = boxes_in_rows(truth, prediction->top, prediction->bottom);
    for (size_t i = near.first; i < near.end; i++) {
        const Box *box = box_by_top(truth, i);
        double iou = overlap(prediction, box);
        if (!(iou >= min_iou) || (!box->is_crowd && verdicts[box->entry] != VERDICT_MISSED) ||
            !span_is(name, class_name(truth->list, box->class_number).start))
            continue;
        iou = box->is_crowd ? 0 : iou;
        if (best == NO_NAME || iou > most || (iou == most && box->entry > best))
            best = box->entry, most = iou;
    }
    return best;
}

bool judge_boxes(const ImageBoxes *truth, const ImageBoxes *predictions, double min_iou,
                 uint8_t *verdicts, Report *report) {
    for (size_t i = 0; i < truth->boxes.count; i++)
        verdicts[i] = truth->boxes.items[i].is_crowd ? VERDICT_NONE : VERDICT_MISSED;
    Ranked *order = rank_by_score(&predictions->boxes, report);
    for (size_t i = 0; order && i < predictions->boxes.count; i++) {
        const Box *box = &predictions->boxes.items[order[i].index];
        uint32_t best = best_truth(truth, box, class_name(predictions->list, box->class_number),
                                   fmin(min_iou, 1 - 1e-10), verdicts);
        verdicts[truth->boxes.count + order[i].index] = best == NO_NAME ? VERDICT_FALSE
                                                        : truth->boxes.items[best].is_crowd
                                                            ? VERDICT_NONE
                                                            : VERDICT_FOUND;
        if (best != NO_NAME)
            verdicts[best] = VERDICT_NONE;
    }
    free(order);
    return !failed(report);
}
