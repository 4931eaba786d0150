// --background for formats that hold no alpha.
#pragma once

#include "codec/codec.h"
#include "ops/value.h"

// Whether such pixels are to be flattened for this format. `background` may be NULL.
bool needs_flattening(const Value *background, const Codec *format, Shape shape);

// Returns a new image in the arena, blended onto the background and without alpha.
Image flatten_image(Executor *exec, const Image *image, const Value *background);
