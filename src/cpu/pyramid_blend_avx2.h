#pragma once

#include "kernels/pyramid_blend.h"

// Does the work of blend_pixel for a source that passes suits_byte_blending. Returns the first
// pixel that it left undone.
size_t blend_most_of_row_avx2(const Halving *step, size_t y, size_t first, size_t end);
