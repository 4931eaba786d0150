// This is plain C, which the compiler vectorises as widely as the including file allows.
#pragma once

#include "kernels/channel_limit.h"
#include "kernels/tint.h"

typedef struct {
    const Image *image;
    const Tinting *tinting;
} TintJob;

// Mixing all 32 pixels of a stencil word in vectors and keeping the selected runs is quicker than
// mixing only the selected pixels.
static inline void tint_word_of_bytes(uint8_t *restrict pixels, const uint8_t *restrict inks,
                                      size_t channels, uint16_t opacity, uint64_t bits) {
    uint8_t mixed[STENCIL_WORD_BITS * MAX_CHANNELS];
    if (bits == UINT32_MAX) {
        for (size_t start = 0; start < channels * STENCIL_WORD_BITS; start += STENCIL_WORD_BITS)
            for (size_t i = 0; i < STENCIL_WORD_BITS; i++)
                pixels[start + i] = tinted_byte(pixels[start + i], inks[start + i], opacity);
        return;
    }
    for (size_t start = 0; start < channels * STENCIL_WORD_BITS; start += STENCIL_WORD_BITS)
        for (size_t i = 0; i < STENCIL_WORD_BITS; i++)
            mixed[start + i] = tinted_byte(pixels[start + i], inks[start + i], opacity);
    while (bits) {
        uint64_t carried =
            bits + (bits & -bits); // clears the lowest run, and sets the bit after it
        size_t from = (size_t)__builtin_ctzll(bits), to = (size_t)__builtin_ctzll(carried);
        memcpy(pixels + from * channels, mixed + from * channels, (to - from) * channels);
        bits &= carried;
    }
}

static inline void tint_area(const TintJob *job, const Stencil *given, int64_t top,
                             int64_t bottom) {
    // The compiler knows that no store to a pixel can change these local copies.
    const Image image = *job->image;
    const Stencil own = *given, *stencil = &own;
    Shape shape = image.shape;
    size_t step = pixel_bytes(shape), pitch = stencil_pitch(stencil->area);
    const uint8_t *ink = job->tinting->inks + stencil->ink * step;
    uint8_t inks[STENCIL_WORD_BITS * MAX_CHANNELS];
    for (size_t i = 0; shape.type == SAMPLE_U8 && i < STENCIL_WORD_BITS; i++)
        memcpy(inks + i * step, ink, step);
    for (int64_t y = top; y < bottom; y++) {
        const uint32_t *words = stencil_row(job->tinting, stencil, y);
        for (size_t i = 0; i < pitch; i++) {
            size_t x = (size_t)stencil->area.left + i * STENCIL_WORD_BITS;
            uint8_t *first = image_row(&image, (size_t)y) + x * step;
            if (words[i] && shape.type == SAMPLE_U8 && x + STENCIL_WORD_BITS <= shape.width)
                tint_word_of_bytes(first, inks, shape.channels, (uint16_t)stencil->opacity,
                                   words[i]);
            else
                for (uint32_t bits = words[i]; bits; bits &= bits - 1)
                    tint_pixel(first + (size_t)__builtin_ctz(bits) * step, shape, ink,
                               stencil->opacity);
        }
    }
}

static inline void tint_rows(void *context, size_t first_row, size_t end_row) {
    const TintJob *job = context;
    for (size_t i = 0; i < job->tinting->stencil_count; i++) {
        const Stencil *stencil = &job->tinting->stencils[i];
        int64_t top = clamp_edge(stencil->area.top, (int64_t)first_row, (int64_t)end_row);
        int64_t bottom = clamp_edge(stencil->area.bottom, (int64_t)first_row, (int64_t)end_row);
        if (top < bottom)
            tint_area(job, stencil, top, bottom);
    }
}

static inline void tint_in_bands(Executor *exec, const Image *image, const Tinting *tinting) {
    if (!has_few_channels(exec, image->shape))
        return;
    exec_for_bands(exec, image->shape.height, row_bytes(image->shape), tint_rows,
                   &(TintJob){image, tinting});
}
