#include "kernels/tint.h"

typedef struct {
    const Image *image;
    const Tinting *tinting;
} TintJob;

// Most words of a mask are full, and the compiler makes vectors of this loop.
static void tint_word_of_bytes(uint8_t *restrict bytes, const uint8_t *restrict inks,
                               size_t channels, unsigned opacity) {
    for (size_t c = 0; c < channels; c++, bytes += STENCIL_WORD_BITS, inks += STENCIL_WORD_BITS)
        for (size_t i = 0; i < STENCIL_WORD_BITS; i++)
            bytes[i] = tinted_byte(bytes[i], inks[i], opacity);
}

static void tint_area(const TintJob *job, const Stencil *stencil, int64_t top, int64_t bottom) {
    Shape shape = job->image->shape;
    size_t step = pixel_bytes(shape), pitch = stencil_pitch(stencil->area);
    const uint8_t *ink = job->tinting->inks + stencil->ink * step;
    uint8_t inks[STENCIL_WORD_BITS * MAX_CHANNELS];
    for (size_t i = 0; shape.type == SAMPLE_U8 && i < STENCIL_WORD_BITS; i++)
        memcpy(inks + i * step, ink, step);
    for (int64_t y = top; y < bottom; y++) {
        const uint32_t *words = stencil_row(job->tinting, stencil, y);
        for (size_t i = 0; i < pitch; i++) {
            uint8_t *first = image_row(job->image, (size_t)y) +
                             ((size_t)stencil->area.left + i * STENCIL_WORD_BITS) * step;
            if (words[i] == UINT32_MAX && shape.type == SAMPLE_U8)
                tint_word_of_bytes(first, inks, shape.channels, stencil->opacity);
            else
                for (uint32_t bits = words[i]; bits; bits &= bits - 1)
                    tint_pixel(first + (size_t)__builtin_ctz(bits) * step, shape, ink,
                               stencil->opacity);
        }
    }
}

static void tint_rows(void *context, size_t first_row, size_t end_row) {
    const TintJob *job = context;
    for (size_t i = 0; i < job->tinting->stencil_count; i++) {
        const Stencil *stencil = &job->tinting->stencils[i];
        int64_t top = clamp_edge(stencil->area.top, (int64_t)first_row, (int64_t)end_row);
        int64_t bottom = clamp_edge(stencil->area.bottom, (int64_t)first_row, (int64_t)end_row);
        if (top < bottom)
            tint_area(job, stencil, top, bottom);
    }
}

static void tint(Executor *exec, const Image *image, const Tinting *tinting) {
    exec_for_bands(exec, image->shape.height, row_bytes(image->shape), tint_rows,
                   &(TintJob){image, tinting});
}

const TintKernels tint_plain = {tint}, tint_avx2 = {tint};
