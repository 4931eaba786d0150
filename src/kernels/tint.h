// Tinting mixes inks into the pixels that stencils select. The host makes the stencils, so no
// device has to decide where an edge lies.
#pragma once

#include "image/sample_bits.h"
#include "kernels/drawrects.h"

enum {
    OPAQUE = 256,
    STENCIL_WORD_BITS = 32,
};

// A stencil has one bit for each pixel of an area within the image. Each row starts at the lowest
// bit of a new word.
typedef struct {
    Area area;
    size_t first_word;
    uint32_t ink, opacity;
} Stencil;

// All of the arrays are in the executor's memory.
typedef struct {
    const Stencil *stencils;
    size_t stencil_count;
    const uint32_t *words;
    const uint8_t *inks; // pixels in the image's format
} Tinting;

typedef struct {
    // Applies the stencils in order.
    void (*tint)(Executor *exec, const Image *image, const Tinting *tinting);
} TintKernels;

DECLARE_KERNELS(TintKernels, tint);

SHARED_INLINE size_t stencil_pitch(Area area) {
    return (size_t)(area.right - area.left + STENCIL_WORD_BITS - 1) / STENCIL_WORD_BITS;
}

SHARED_INLINE const uint32_t *stencil_row(const Tinting *tinting, const Stencil *stencil,
                                          int64_t y) {
    return tinting->words + stencil->first_word +
           (size_t)(y - stencil->area.top) * stencil_pitch(stencil->area);
}

SHARED_INLINE uint8_t tinted_byte(uint8_t own, uint8_t ink, uint16_t opacity) {
    uint16_t rest = (uint16_t)(OPAQUE - opacity);
    return (uint8_t)((uint16_t)(own * rest + ink * opacity + OPAQUE / 2) / OPAQUE);
}

SHARED_INLINE void tint_pixel(uint8_t *pixel, Shape shape, const uint8_t *ink, unsigned opacity) {
    size_t bytes = sample_bytes(shape.type);
    double share = (double)opacity / OPAQUE;
    for (size_t c = 0; c < shape.channels; c++) {
        if (shape.type == SAMPLE_U8) {
            pixel[c] = tinted_byte(pixel[c], ink[c], (uint16_t)opacity);
            continue;
        }
        uint64_t over = load_bits(ink, c, bytes), clamped = 0;
        double own = value_of_bits(shape.type, load_bits(pixel, c, bytes));
        double mixed = own * (1 - share) + value_of_bits(shape.type, over) * share;
        // If the mix is NaN, the sample is left unchanged, since devices differ in which NaN their
        // arithmetic gives.
        if (opacity == OPAQUE || mixed == mixed)
            store_bits(pixel, c, bytes,
                       opacity == OPAQUE ? over : rounded_bits(shape.type, mixed, &clamped));
    }
}
