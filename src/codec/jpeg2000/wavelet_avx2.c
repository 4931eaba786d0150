#include "codec/jpeg2000/wavelet_avx2.h"

#include <immintrin.h>
#include <string.h>

#include "codec/jpeg2000/floats.h"

// Each loop works on whole vectors, and so also on some floats past its count.
enum {
    LANES = 8,
    MAX_HALF = J2K_MAX_AVX2_SIDE / 2 + 2 * LANES,
};

typedef struct {
    float low[MAX_HALF], high[MAX_HALF];
} Halves;

static inline void scale(float *target, const float *source, float gain, size_t count) {
    for (size_t i = 0; i < count; i += LANES)
        _mm256_storeu_ps(target + i,
                         _mm256_mul_ps(_mm256_loadu_ps(source + i), _mm256_set1_ps(gain)));
}

static inline void lift(float *samples, const float *before, const float *after, unsigned step,
                        size_t count) {
    __m256 weight = _mm256_set1_ps(lifting_weight(step));
    for (size_t i = 0; i < count; i += LANES) {
        __m256 neighbours = _mm256_add_ps(_mm256_loadu_ps(before + i), _mm256_loadu_ps(after + i));
        _mm256_storeu_ps(samples + i, _mm256_add_ps(_mm256_loadu_ps(samples + i),
                                                    _mm256_mul_ps(neighbours, weight)));
    }
}

// `source` has the row's low-pass samples and then its high-pass ones. Both ends are mirrored.
static void undo_row(Halves *halves, const float *source, float *target, unsigned width,
                     float gain) {
    float *low = halves->low, *high = halves->high + LANES;
    size_t lows = halved_side(width, 1), highs = width / 2;
    if (!highs) {
        *target = *source * gain;
        return;
    }
    scale(low, source, subband_gain(false), lows);
    scale(high, source + lows, subband_gain(true), highs);
    for (unsigned step = 0; step < 4; step += 2) {
        high[-1] = high[0];
        high[highs] = high[highs - 1];
        lift(low, high - 1, high, step, lows);
        low[lows] = low[lows - 1];
        lift(high, low, low + 1, step + 1, highs);
    }
    for (size_t i = 0; i < width; i += LANES) {
        __m128 even = _mm_loadu_ps(low + i / 2), odd = _mm_loadu_ps(high + i / 2);
        __m256 both = _mm256_set_m128(_mm_unpackhi_ps(even, odd), _mm_unpacklo_ps(even, odd));
        _mm256_storeu_ps(target + i, _mm256_mul_ps(both, _mm256_set1_ps(gain)));
    }
}

static void undo_level(const float *subbands, float *samples, size_t pitch, unsigned width,
                       unsigned height) {
    Halves halves = {0};
    for (size_t y = 0; y < height; y++)
        undo_row(&halves, subbands + (y / 2 + y % 2 * halved_side(height, 1)) * pitch,
                 samples + y * pitch, width, height > 1 ? subband_gain(y % 2) : 1);
    for (unsigned step = 0; step < 4 && height > 1; step++)
        for (size_t y = step % 2; y < height; y += 2)
            lift(samples + y * pitch, samples + (y ? y - 1 : 1) * pitch,
                 samples + (y + 1 < height ? y + 1 : y - 1) * pitch, step, width);
}

static void copy_rows(float *target, const float *source, size_t pitch, unsigned width,
                      unsigned height) {
    for (size_t y = 0; y < height; y++)
        memcpy(target + y * pitch, source + y * pitch, width * sizeof *source);
}

void jpeg2000_undo_wavelet_avx2(float *subbands, float *samples, size_t pitch, unsigned width,
                                unsigned height, unsigned levels) {
    if (!levels)
        copy_rows(samples, subbands, pitch, width, height);
    for (unsigned halvings = levels; halvings-- > 0;) {
        unsigned columns = halved_side(width, halvings), rows = halved_side(height, halvings);
        undo_level(subbands, samples, pitch, columns, rows);
        if (halvings)
            copy_rows(subbands, samples, pitch, columns, rows);
    }
}
