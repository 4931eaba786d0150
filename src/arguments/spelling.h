// The name that a mistyped one most likely meant.
#pragma once

#include "base/base.h"

typedef struct {
    const char *typed;
    const char *nearest; // NULL until a candidate is near enough
    size_t distance;
} Suggestion;

void consider(Suggestion *suggestion, const char *candidate);
