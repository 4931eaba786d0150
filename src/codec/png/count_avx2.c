// This file finds a strip's runs and counts its literals, using masks with a bit for each byte.
#include "codec/png/encode_avx2.h"

// Appends the position of each set bit, plus `at`, to `list`, and returns the list's new end. It
// writes four at a time, so that the loop's length is easy to predict. `volatile` keeps the
// compiler from gathering them into a vector, which takes twice the instructions.
SHARED_INLINE uint16_t *list_bits(uint64_t bits, size_t at, uint16_t *list) {
    volatile uint16_t *next = list;
    list += __builtin_popcountll(bits);
    do {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++, bits = _blsr_u64(bits))
            *next++ = (uint16_t)(at + _tzcnt_u64(bits));
    } while (bits);
    return list;
}

SHARED_INLINE void store_signs(uint64_t *bits, size_t at, __m256i bytes) {
    int signs = _mm256_movemask_epi8(bytes);
    memcpy((uint8_t *)bits + at / 8, &signs, sizeof signs);
}

// Marks the bytes that equal the one before, and those that are not small.
static void mark_bytes(Strip *strip, uint64_t *repeats) {
    uint8_t *bytes = (uint8_t *)strip + offsetof(Strip, bytes);
    size_t size = strip->size;
    bytes[-1] = (uint8_t)~bytes[0];
    memset(bytes + size, 0, STRIP_MARGIN);
#pragma GCC unroll 4
    for (size_t at = 0; at <= size / 64 * 64 + VECTOR_BYTES; at += VECTOR_BYTES) {
        __m256i vector = load_vector(bytes + at);
        store_signs(repeats, at, _mm256_cmpeq_epi8(vector, load_vector(bytes + at - 1)));
        store_signs(strip->not_small, at,
                    _mm256_adds_epu8(add_bias(vector), _mm256_set1_epi8(128 - PNG_SMALL_VALUES)));
    }
    repeats[size / 64] = _bzhi_u64(repeats[size / 64], size % 64);
    memset(repeats + size / 64 + 1, 0, 4 * sizeof *repeats);
}

// Lists where the runs start and end. A branch on whether a word has such an edge cannot be
// predicted, so the words that have one are gathered first.
static void list_edges(Strip *strip, size_t words) {
    const uint64_t *in_runs = strip->non_literals;
    uint64_t edges[STRIP_BIT_WORDS];
    uint32_t offsets[STRIP_BIT_WORDS];
    size_t count = 0;
    for (uint64_t i = 0, was_in_run = 0; i < words; i++) {
        uint64_t own = in_runs[i], changes = own ^ (2 * own + was_in_run);
        edges[count] = changes;
        offsets[count] = (uint32_t)(64 * i);
        count += changes != 0;
        was_in_run = own >> 63;
    }
    uint16_t *edge = strip->run_edges;
    for (size_t i = 0; i < count; i++)
        edge = list_bits(edges[i], offsets[i], edge);
    strip->run_count = (uint32_t)(edge - strip->run_edges) / 2;
    // This sentinel starts a run that no page reaches.
    *edge = UINT16_MAX;
}

void png_find_runs_avx2(Strip *strip) {
    size_t words = strip->size / 64 + 1;
    uint64_t repeats[STRIP_BIT_WORDS + 1];
    mark_bytes(strip, repeats);
    // The loops run to a multiple of four, so that the compiler vectorises them.
    uint64_t heads[STRIP_BIT_WORDS + 1], *in_runs = strip->non_literals;
    heads[0] = 0;
    for (size_t i = 0; i < (words + 3) / 4 * 4; i++)
        heads[i + 1] = deflate_run_heads(repeats[i], repeats[i + 1]);
    for (size_t i = 0; i < (words + 3) / 4 * 4; i++)
        in_runs[i] = deflate_run_bytes(heads[i + 1], heads[i]);

    list_edges(strip, words);
    in_runs[words - 1] |= UINT64_MAX << strip->size % 64;
}

SHARED_INLINE void count_marked(const uint8_t *bytes, uint64_t marks, uint32_t *counts) {
    for (; marks; marks = _blsr_u64(marks))
        counts[bytes[_tzcnt_u64(marks)]]++;
}

// Counts the small literals in the sampling windows. Bytes that are not literals are counted as
// zeros, and subtracted afterwards.
static void count_windows(const Strip *strip, uint32_t *counts) {
    // With four tables, equal neighbouring bytes do not wait for each other's increments.
    uint32_t tallies[4][256] = {0};
    uint32_t false_zeros = 0;
    for (uint32_t stretch = 0, at = 0; at < strip->size; at = png_window_start(++stretch)) {
        uint32_t skipped = bits_at(strip->non_literals, at);
        alignas(32) uint8_t window[PNG_WINDOW_BYTES];
        *(__m256i *)window = load_vector(strip->bytes + at) & ~set_bits_as_bytes(skipped);
        false_zeros += (uint32_t)__builtin_popcount(skipped);
#pragma GCC unroll 32
        for (size_t i = 0; i < PNG_WINDOW_BYTES; i++)
            tallies[i % 4][((volatile uint8_t *)window)[i]]++;
    }
    for (int small = -PNG_SMALL_BIAS; small < PNG_SMALL_BIAS; small++)
        for (size_t i = 0; i < COUNT_OF(tallies); i++)
            counts[(uint8_t)small] += tallies[i][(uint8_t)small];
    counts[0] -= false_zeros;
}

void png_count_literals_avx2(const Strip *strip, bool is_sampled, uint32_t *counts) {
    for (size_t i = 0; i * 64 < strip->size; i++)
        count_marked(strip->bytes + 64 * i,
                     ~strip->non_literals[i] & (is_sampled ? strip->not_small[i] : UINT64_MAX),
                     counts);
    if (is_sampled)
        count_windows(strip, counts);
}
