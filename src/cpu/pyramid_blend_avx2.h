#pragma once

#include "kernels/pyramid_blend.h"

// blend_pixel on a source that suits_byte_blending. Returns the first pixel that it left undone.
size_t blend_most_of_row_avx2(const Halving *step, size_t y, size_t first, size_t end);
