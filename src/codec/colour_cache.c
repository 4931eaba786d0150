#include "codec/colour_cache.h"

#include <stdatomic.h>

// An entry has the result in its low 24 bits. Above them are the bits of the colour that its place
// does not imply, and a bit that shows it to be filled.
enum {
    COLOUR_BITS = 24,
    IS_FILLED = 0x80,
    // This moves the colours that differ only in their top bits to distant places. Neighbouring
    // colours stay neighbours, and so share the CPU's cache lines.
    SCATTER = 0x9e370,
};

static uint32_t load_colour(const uint8_t *pixel) {
    return (uint32_t)(pixel[0] | pixel[1] << 8 | pixel[2] << 16);
}

static void store_colour(uint8_t *pixel, uint32_t colour) {
    pixel[0] = (uint8_t)colour;
    pixel[1] = (uint8_t)(colour >> 8);
    pixel[2] = (uint8_t)(colour >> 16);
}

static uint32_t tag_of(uint32_t colour) {
    return IS_FILLED | colour >> COLOUR_CACHE_BITS;
}

static _Atomic uint32_t *entry_for(ColourCache *cache, uint32_t colour) {
    return &cache->entries[(colour + (colour >> COLOUR_CACHE_BITS) * SCATTER) %
                           COUNT_OF(cache->entries)];
}

void transform_with_cache(const Transform *transform, ColourCache *cache, uint8_t *pixels,
                          size_t count) {
    uint8_t missing[MAX_CACHED_RUN][3], *places[MAX_CACHED_RUN];
    size_t misses = 0;
    for (uint8_t *pixel = pixels; pixel < pixels + 3 * count; pixel += 3) {
        uint32_t colour = load_colour(pixel);
        uint32_t entry = atomic_load_explicit(entry_for(cache, colour), memory_order_relaxed);
        if (entry >> COLOUR_BITS == tag_of(colour)) {
            store_colour(pixel, entry);
        } else {
            store_colour(missing[misses], colour);
            places[misses++] = pixel;
        }
    }
    if (misses)
        transform_pixels(transform, missing, missing, misses);
    for (size_t i = 0; i < misses; i++) {
        uint32_t colour = load_colour(places[i]), result = load_colour(missing[i]);
        atomic_store_explicit(entry_for(cache, colour), tag_of(colour) << COLOUR_BITS | result,
                              memory_order_relaxed);
        store_colour(places[i], result);
    }
}
