// The average precision of one class, as COCO's evaluation defines it.
#pragma once

#include "rects/judge.h"

// A prediction that counts for AP.
typedef struct {
    double score;
    // Equal scores are ordered by the image's place in the set, and then by the Judgement's rank.
    uint32_t image;
    uint16_t rank, finds_at, is_ignored_at;
} RankedPrediction;

typedef ARRAY_OF(RankedPrediction) RankedPredictions;

// All three are NAN for a class that has no objects to find.
typedef struct {
    double mean, at_50, at_75;
} AveragePrecision;

// Sorts the predictions.
AveragePrecision average_precision(RankedPredictions *predictions, size_t object_count);
