// Loading, narrowing and storing whole vectors, for kernels that pass over a row once.
#pragma once

#include <immintrin.h>

#include "image/image.h"
#include "image/sample_bits.h"

enum {
    VECTOR_BYTES = sizeof(__m256i),
    // A lane is half a vector. Most shuffles cannot move bytes between lanes.
    LANE_BYTES = sizeof(__m128i),
};

// Streaming stores bypass the caches, which spares reading each line before it is overwritten.
// That pays for an image too large to be found in a cache afterwards.
static inline bool is_worth_streaming(const Image *target) {
    return packed_bytes(target->shape) >= (size_t)32 << 20 && row_bytes(target->shape) >= 1024;
}

static inline bool can_stream(const Image *target) {
    return is_worth_streaming(target) && image_is_aligned(target, VECTOR_BYTES);
}

// The processor's own prefetcher stops at each page.
SHARED_INLINE void prefetch_ahead(const uint8_t *address) {
    __builtin_prefetch(address + 1024);
}

SHARED_INLINE __m256i load_vector(const uint8_t *address) {
    return _mm256_loadu_si256((const __m256i *)address);
}

// Streaming needs an aligned address. The thread pool fences such stores.
SHARED_INLINE void store_vector(uint8_t *address, __m256i vector, bool streams) {
    if (streams)
        _mm256_stream_si256((__m256i *)address, vector);
    else
        _mm256_storeu_si256((__m256i *)address, vector);
}

// One vector of unsigned samples from 4 / `bytes` vectors of signed 32-bit words, clamped.
SHARED_INLINE __m256i narrow_words(const __m256i *words, size_t bytes) {
    if (bytes == 4)
        return words[0];
    if (bytes == 2)
        return _mm256_permute4x64_epi64(_mm256_packus_epi32(words[0], words[1]), 0xd8);
    return _mm256_permutevar8x32_epi32(_mm256_packus_epi16(_mm256_packs_epi32(words[0], words[1]),
                                                           _mm256_packs_epi32(words[2], words[3])),
                                       _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

SHARED_INLINE __m256i repeat_bits(uint64_t bits, size_t bytes) {
    return _mm256_set1_epi64x((int64_t)repeated_bits(bits, bytes));
}
