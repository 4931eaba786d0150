// Resizing a frame, to one size or to several.
#pragma once

#include "ops/operation.h"
#include "ops/resizer.h"

typedef enum {
    MODE_SIZE,
    MODE_FIT,
    MODE_COVER,
    MODE_LETTERBOX,
    MODE_SCALE,
    MODE_MPP,
    MODE_COUNT,
    MODE_DUE = MODE_COUNT, // No option means this. A frame gets its due size, or stays as it is.
} ResizeMode;

enum {
    FILTER_NOT_GIVEN = -1,
    MAX_SIZES = 16,
    MAX_SIDE = INT32_MAX,
};

typedef struct {
    const char *texts[MODE_COUNT];
    int filter;
    bool enlarge, srgb;

    ResizeMode mode;
    bool rounds_down;           // A computed side is otherwise rounded half up.
    double sides[MAX_SIZES][2]; // For MODE_SCALE these are factors, and for MODE_MPP microns.
    size_t count;
    const Value *background;
    uint64_t max_pixels;
    WeightCache *cache;
} ResizeSettings;

extern const Operation resize_operation;
