#include "rects/average_precision.h"

#include <math.h>

enum {
    RECALL_LEVELS = 101, // from 0 to 1
    THRESHOLD_75 = 5,
};

// The pages of one file have the same place in the set, so the bits settle what is left.
static int compare_predictions(const void *a, const void *b) {
    const RankedPrediction *first = a, *second = b;
    if (first->score != second->score)
        return first->score > second->score ? -1 : 1;
    if (first->image != second->image)
        return first->image < second->image ? -1 : 1;
    return first->rank != second->rank           ? first->rank - second->rank
           : first->finds_at != second->finds_at ? first->finds_at - second->finds_at
                                                 : first->is_ignored_at - second->is_ignored_at;
}

// Returns the mean, over the levels of recall, of the best precision at that recall or a higher
// one.
static double at_threshold(const RankedPredictions *predictions, size_t object_count,
                           size_t threshold) {
    // Each has the best precision from its level of recall up to the next.
    double best[RECALL_LEVELS] = {0};
    size_t found = 0, counted = 0, level = 0;
    for (size_t i = 0; i < predictions->count; i++) {
        RankedPrediction prediction = predictions->items[i];
        counted += !(prediction.is_ignored_at >> threshold & 1);
        if (!(prediction.finds_at >> threshold & 1))
            continue;
        double recall = (double)++found / (double)object_count;
        // The levels are rounded as NumPy's linspace rounds them.
        while (level + 1 < RECALL_LEVELS &&
               recall >= (double)(level + 1) * (1.0 / (RECALL_LEVELS - 1)))
            level++;
        best[level] = fmax(best[level], (double)found / (double)counted);
    }
    double sum = 0, precision = 0;
    for (size_t i = RECALL_LEVELS; i-- > 0;)
        sum += precision = fmax(precision, best[i]);
    return sum / RECALL_LEVELS;
}

AveragePrecision average_precision(RankedPredictions *predictions, size_t object_count) {
    if (!object_count)
        return (AveragePrecision){.mean = NAN, .at_50 = NAN, .at_75 = NAN};
    if (predictions->count)
        qsort(predictions->items, predictions->count, sizeof *predictions->items,
              compare_predictions);
    double each[THRESHOLD_COUNT], sum = 0;
    for (size_t t = 0; t < THRESHOLD_COUNT; t++)
        sum += each[t] = at_threshold(predictions, object_count, t);
    return (AveragePrecision){
        .mean = sum / THRESHOLD_COUNT, .at_50 = each[0], .at_75 = each[THRESHOLD_75]};
}
