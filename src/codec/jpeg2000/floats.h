// These are OpenJPEG's constants for the 9/7 wavelet and its colour transform.
#pragma once

#include "base/base.h"

#define J2K_RED_OF_CR 1.402f
#define J2K_GREEN_OF_CB 0.34413f
#define J2K_GREEN_OF_CR 0.71414f
#define J2K_BLUE_OF_CB 1.772f

// Each of the four steps adds this much of a sample's two neighbours to it. Even steps change the
// low-pass samples.
SHARED_INLINE float lifting_weight(unsigned step) {
    return step == 0   ? -0.443506852f
           : step == 1 ? -0.882911075f
           : step == 2 ? 0.052980118f
                       : 1.586134342f;
}

// The factor for the high-pass samples is a little less than the standard's.
SHARED_INLINE float subband_gain(bool is_high) {
    return is_high ? 1.625732422f : 1.230174105f;
}
