// Turning and flipping a frame, with an optional cast.
#pragma once

#include "ops/chance.h"
#include "ops/operation.h"

enum {
    TYPE_OF_INPUT = -1,
};

typedef struct {
    int mode; // This counts transpose, transverse, rot90, rot180, rot270, flip-h and flip-v from 0.
    int type;
    double probability; // The mode applies to this share of the inputs.
    Chance chance;
} TransposeSettings;

extern const Operation transpose_operation;
