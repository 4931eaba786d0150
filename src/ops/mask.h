// The mask that `fill` and `copy` take.
#pragma once

#include "kernels/fill.h"
#include "ops/operation.h"

typedef struct {
    const char *path; // It is NULL if there is no mask.
    bool inverted, per_channel;
    Image flags; // These lie in host memory.
} MaskSettings;

// Turns the samples of an image into a Mask's flags, in place.
void reduce_to_flags(Image *mask, Roles roles, bool per_channel);

// Brings the frame's rows of the mask to the executor's device. Fails if it does not fit the image.
bool mask_upload(Executor *exec, const MaskSettings *settings, const Frame *frame, Mask *mask);
