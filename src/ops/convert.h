// Changing the sample type, the range and the channels of a frame.
#pragma once

#include <math.h>

#include "ops/operation.h"

typedef struct {
    int type;             // -1 keeps the input's
    int64_t channels;     // 0 keeps the input's
    double scale, offset; // NAN until given
    bool rescale, normalize;
} ConvertSettings;

static inline bool is_affine(const ConvertSettings *settings) {
    return !isnan(settings->scale) || !isnan(settings->offset);
}

extern const Operation convert_operation;
// --normalize has to see the whole image first, so it cannot take strips.
extern const Operation normalize_operation;
