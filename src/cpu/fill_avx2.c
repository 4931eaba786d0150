#include "cpu/fill.h"
#include "cpu/vectors_avx2.h"
#include "kernels/channel_limit.h"

static size_t start_whole_row(const FillJob *job, size_t y) {
    uint8_t *row = image_row(job->image, y);
    size_t end = row_bytes(job->image->shape);
    if (end < PATTERN_BYTES)
        return 0;
    bool streams = is_worth_streaming(job->image);
    size_t done = -(uintptr_t)row % VECTOR_BYTES;
    memcpy(row, job->pattern, done);
    __m256i turn[PATTERN_BYTES / VECTOR_BYTES];
    memcpy(turn, job->pattern + done, sizeof turn);
    for (; done + PATTERN_BYTES <= end; done += PATTERN_BYTES)
#pragma GCC unroll 3
        for (size_t i = 0; i < COUNT_OF(turn); i++)
            store_vector(row + done + i * VECTOR_BYTES, turn[i], streams);
    return done;
}

// If one flag covers n bytes, a vector of flags covers n vectors of the image. A Spread moves the
// flags into position for one of those vectors in two steps: it permutes whole words into each
// half, and then shuffles bytes within the halves.
typedef struct {
    uint32_t words[VECTOR_BYTES / 4];
    uint8_t bytes[VECTOR_BYTES];
} Spread;

static void plan_spreads(Spread *spreads, size_t flag_bytes) {
    const size_t half = VECTOR_BYTES / 2;
    for (size_t i = 0; i < flag_bytes * VECTOR_BYTES; i++) {
        Spread *spread = &spreads[i / VECTOR_BYTES];
        size_t flag = i / flag_bytes;
        spread->words[i % VECTOR_BYTES / 4] = (uint32_t)((flag / half * half + i % half) / 4);
        spread->bytes[i % VECTOR_BYTES] = (uint8_t)(flag % half);
    }
}

SHARED_INLINE size_t blend_row(const FillJob *job, size_t y, bool has_source) {
    const Spread *spreads = job->start_context;
    uint8_t *row = image_row(job->image, y);
    const uint8_t *flags = image_row(&job->mask->flags, y);
    const uint8_t *source = has_source ? image_row(job->source, y) : job->pattern;
    size_t flag_count = row_samples(job->mask->flags.shape);
    size_t flag_bytes = bytes_per_flag(job->image, job->mask), done = 0, phase = 0;
    __m256i flip = _mm256_set1_epi8(job->mask->inverted ? -1 : 0);
    for (size_t x = 0; x + VECTOR_BYTES <= flag_count; x += VECTOR_BYTES) {
        prefetch_ahead(flags + x);
        __m256i kept = _mm256_cmpeq_epi8(load_vector(flags + x), _mm256_setzero_si256()) ^ flip;
        bool keeps_all = _mm256_movemask_epi8(kept) == -1;
        for (const Spread *spread = spreads; spread < spreads + flag_bytes; spread++) {
            if (!keeps_all) {
                prefetch_ahead(row + done);
                if (has_source)
                    prefetch_ahead(source + done);
                __m256i halves =
                    _mm256_permutevar8x32_epi32(kept, load_vector((const uint8_t *)spread->words));
                __m256i blended = _mm256_blendv_epi8(
                    load_vector(source + (has_source ? done : phase)), load_vector(row + done),
                    _mm256_shuffle_epi8(halves, load_vector(spread->bytes)));
                store_vector(row + done, blended, false);
            }
            done += VECTOR_BYTES;
            phase = phase + VECTOR_BYTES == PATTERN_BYTES ? 0 : phase + VECTOR_BYTES;
        }
    }
    return done;
}

static size_t start_masked_row(const FillJob *job, size_t y) {
    return job->source ? blend_row(job, y, true) : blend_row(job, y, false);
}

static void blend(Executor *exec, const Image *image, const Mask *mask, const Image *source,
                  const PixelValue *value) {
    if (!has_few_channels(exec, image->shape))
        return;
    Spread spreads[MAX_PIXEL_BYTES];
    plan_spreads(spreads, bytes_per_flag(image, mask));
    fill_rows(exec,
              (FillJob){.image = image,
                        .mask = mask,
                        .source = source,
                        .start = start_masked_row,
                        .start_context = spreads},
              value);
}

static void fill(Executor *exec, const Image *image, const PixelValue *value) {
    fill_rows(exec, (FillJob){.image = image, .start = start_whole_row}, value);
}

static void fill_masked(Executor *exec, const Image *image, const Mask *mask,
                        const PixelValue *value) {
    blend(exec, image, mask, NULL, value);
}

static void copy_masked(Executor *exec, const Image *image, const Mask *mask, const Image *source) {
    blend(exec, image, mask, source, NULL);
}

const FillKernels fill_avx2 = {
    .fill = fill, .fill_masked = fill_masked, .copy_masked = copy_masked};
