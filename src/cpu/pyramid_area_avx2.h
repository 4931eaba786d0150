#pragma once

#include "kernels/pyramid_blend.h"

// Does the work of blend_pixel for u16 and f32 means that are weighted by area alone. Returns the
// first pixel that it left undone.
size_t average_most_of_row_avx2(const Halving *step, size_t y, size_t first, size_t end);
