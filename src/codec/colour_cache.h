// A large image repeats its colours many times, and looking one up is several times faster than
// having Little CMS interpolate it. The results are exactly those of the transform.
#pragma once

#include "codec/lcms.h"

enum {
    COLOUR_CACHE_BITS = 20,
    MAX_CACHED_RUN = 256,
};

// A zeroed cache is empty. Several threads may use one at once.
typedef struct {
    _Atomic uint32_t entries[1 << COLOUR_CACHE_BITS];
} ColourCache;

// Converts up to MAX_CACHED_RUN packed pixels in place. The transform takes TRANSFORM_RGB_U8, and
// is the same in every call with this cache.
void transform_with_cache(const Transform *transform, ColourCache *cache, uint8_t *pixels,
                          size_t count);
