// Setting pixels to one value, in a frame or in a new image.
#pragma once

#include "ops/mask.h"

typedef struct {
    const char *value_text, *rect_text;
    MaskSettings mask;
    Size size;
    int type;         // -1 until given
    int64_t channels; // 0 until given

    Value value;
    Area rect;
    Allocator mask_memory;
} FillSettings;

extern const Operation fill_operation;
// This one makes its own input, which is never in strips.
extern const Operation new_image_operation;
