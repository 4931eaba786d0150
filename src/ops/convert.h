// Changing the sample type, the range and the channels of a frame.
#pragma once

#include <math.h>

#include "ops/operation.h"
#include "ops/value.h"

typedef struct {
    int type;             // -1 keeps the input's
    int64_t channels;     // 0 keeps the input's
    double scale, offset; // NAN until given
    bool rescale, normalize;
    double clip;             // NAN until given
    const char *bands;       // It may be NULL.
    int profile;             // It is 0 for sRGB, and negative until given.
    const Value *background; // It may be NULL.
} ConvertSettings;

static inline bool is_affine(const ConvertSettings *settings) {
    return !isnan(settings->scale) || !isnan(settings->offset);
}

extern const Operation convert_operation;
// This one surveys the whole image first.
extern const Operation normalize_operation;
