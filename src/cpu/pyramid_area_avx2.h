#pragma once

#include "kernels/pyramid_blend.h"

// blend_pixel for plain means of u16 and f32. Returns the first pixel that it left undone.
size_t average_most_of_row_avx2(const Halving *step, size_t y, size_t first, size_t end);
