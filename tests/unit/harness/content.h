// Seeded samples for test images.
#pragma once

#include "exec/thread_pool.h"

#include "image/image.h"

typedef enum {
    CONTENT_ANY,        // one of the next five, by seed
    CONTENT_NOISE,      // integers over their whole range; floats from -2 to 2
    CONTENT_EXTREMES,   // least, greatest, 0, 1, -1; for floats NaN, infinities and subnormals too
    CONTENT_FEW_VALUES, // 0 to 3, so that neighbours are often equal
    CONTENT_SMOOTH,     // a slope with slight noise, within 0 to 127 (floats: 0 to 1)
    CONTENT_WHITE,      // the top of the full range throughout
    CONTENT_FINITE,     // as CONTENT_ANY, but floats are never extreme
    CONTENT_MASK,       // runs of zeros and of small values, short and long
} Content;

// `image` is in host memory. `threads` may be NULL.
void fill_content(const Image *image, Content content, uint64_t seed, ThreadPool *threads);
