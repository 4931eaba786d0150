// Padding a frame that is smaller than a given size.
#pragma once

#include "ops/operation.h"

typedef struct {
    Size size;
    bool centres;            // Otherwise the picture stays in the top left corner.
    const Value *background; // It may be NULL.
} ExtendSettings;

extern const Operation extend_operation;
