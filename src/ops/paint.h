// Setting the pixels of an image of any number of bands.
#pragma once

#include "kernels/fill.h"
#include "ops/operation.h"
#include "ops/value.h"

// Returns VALUES_PAINTED if the value, which may be NULL, can stand among the input's samples as
// they are. In a palette image, that is a single number below the palette's size.
Effect effect_of_painting(const Value *value, const Metadata *input);

// `metadata` describes the image, and `mask` is NULL for all of it. Painted pixels are valid.
void paint(Executor *exec, const Image *image, const Metadata *metadata, const Value *value,
           const Mask *mask);
// Paints with `background`, or with no-data or 0 if that is NULL, and masks those pixels.
void pad(Executor *exec, const Image *image, const Metadata *metadata, const Value *background,
         const Mask *mask);
// Copies the pixels that the mask selects from `source`, which has the image's shape.
void copy_masked(Executor *exec, const Image *image, const Mask *mask, const Image *source);
