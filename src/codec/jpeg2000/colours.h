// This turns the YCbCr of JPEG 2000 into RGB. Readers round differently, and each kind of file gets
// the pixels of its usual reader.
#pragma once

#include "base/base.h"

typedef enum {
    YCBCR_NONE,
    YCBCR_OF_SLIDES, // This is rounded as OpenSlide does.
    YCBCR_OF_FILES,  // This is cut towards zero, as opj_decompress does.
} YcbcrRule;

SHARED_INLINE int clamp_between(int value, int least, int most) {
    return value < least ? least : value > most ? most : value;
}

// A half is rounded away from zero.
SHARED_INLINE int64_t rounded_quotient(int64_t value, int64_t divisor) {
    return (value + (value < 0 ? -divisor : divisor) / 2) / divisor;
}

// The three unsigned samples of `bits` bits are replaced by red, green and blue.
SHARED_INLINE void ycbcr_to_rgb(YcbcrRule rule, unsigned bits, int *samples) {
    int most = (1 << bits) - 1, luma = samples[0];
    int blue = samples[1] - (most + 1) / 2, red = samples[2] - (most + 1) / 2;
    int to_red, to_green, to_blue;
    if (rule == YCBCR_OF_FILES) {
        to_red = (int)(1.402 * red);
        to_green = -(int)(0.344 * blue + 0.714 * red);
        to_blue = (int)(1.772 * blue);
    } else {
        // Each of green's two terms is first rounded to 16 binary places.
        int64_t one = 1 << 16;
        to_red = (int)rounded_quotient(1402 * (int64_t)red, 1000);
        to_green = (int)((rounded_quotient(one * (50000 - 34414 * (int64_t)blue), 100000) +
                          rounded_quotient(one * -71414 * red, 100000)) >>
                         16);
        to_blue = (int)rounded_quotient(1772 * (int64_t)blue, 1000);
    }
    samples[0] = clamp_between(luma + to_red, 0, most);
    samples[1] = clamp_between(luma + to_green, 0, most);
    samples[2] = clamp_between(luma + to_blue, 0, most);
}
