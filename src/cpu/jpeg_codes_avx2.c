// A stretch to each lane, and no branch at a block's end.
#include <immintrin.h>

#include "core/kernels/jpeg_codes.h"

enum {
    LANES = 8,
    VECTORS = JPEG_MAX_STRETCHES / LANES,
    LEAST_STRETCHES = 4, // fewer are quicker one by one
};

// Comparisons give -1 for true.
typedef int32_t Lanes __attribute__((vector_size(32)));

typedef struct {
    Lanes bit, limit, is_active;
    Lanes position, block, table, groups, is_damaged;
} Walkers;

SHARED_INLINE bool any(Lanes mask) {
    return _mm256_movemask_epi8((__m256i)mask) != 0;
}

SHARED_INLINE Lanes table_of(const uint32_t *tables, Lanes block) {
    return (Lanes)_mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)tables),
                                              (__m256i)block);
}

__attribute__((noinline)) static Lanes search_long_codes(const JpegCodes *codes, Lanes steps,
                                                         Lanes is_long, Lanes tables, Lanes words) {
    for (int left = _mm256_movemask_ps((__m256)is_long); left; left &= left - 1) {
        int lane = __builtin_ctz((unsigned)left);
        JpegStep step = jpeg_search(codes, (size_t)tables[lane], (uint32_t)words[lane]);
        steps |= ((Lanes){0, 1, 2, 3, 4, 5, 6, 7} == lane) & (step.bits | step.advance << 8);
    }
    return steps;
}

// At least 25 bits from each lane's place on, at the top.
SHARED_INLINE Lanes next_bits(const JpegCodes *codes, const Walkers *walkers) {
    const Lanes reversal = {0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f,
                            0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f};
    __m256i words =
        _mm256_i32gather_epi32((const int *)codes->bytes, (__m256i)(walkers->bit >> 3), 1);
    return (Lanes)_mm256_sllv_epi32(_mm256_shuffle_epi8(words, (__m256i)reversal),
                                    (__m256i)(walkers->bit & 7));
}

// A JpegStep in the low half of each lane.
SHARED_INLINE Lanes look_up(const JpegCodes *codes, const Walkers *walkers, Lanes words) {
    __m256i index = (__m256i)(walkers->table << JPEG_WINDOW_BITS) |
                    _mm256_srli_epi32((__m256i)words, 32 - JPEG_WINDOW_BITS);
    Lanes both = (Lanes)_mm256_i32gather_epi32((const int *)codes->steps, index, sizeof(JpegSteps));
    return both >> ((walkers->position > JPEG_LATE_IN_BLOCK - 1) & 16) & UINT16_MAX;
}

SHARED_INLINE void advance(const JpegCodes *codes, Walkers *walkers, Lanes words, Lanes steps) {
    Lanes is_long = (steps == 0) & walkers->is_active;
    if (__builtin_expect(any(is_long), false))
        steps = search_long_codes(codes, steps, is_long, walkers->table, words);
    steps &= walkers->is_active;
    Lanes position = walkers->position + (steps >> 8), ends_block = position > JPEG_BLOCK - 1;
    Lanes block = walkers->block - ends_block, ends_group = block == (int32_t)codes->group_blocks;
    walkers->bit += steps & UINT8_MAX;
    walkers->is_damaged |= (position > JPEG_BLOCK) & ~(position > JPEG_END_OF_BLOCK);
    walkers->position = position & ~ends_block;
    walkers->block = block &= ~ends_group;
    walkers->table = (table_of(codes->dc_tables, block) & ends_block) |
                     (table_of(codes->ac_tables, block) & ~ends_block);
    walkers->groups -= ends_group;
    walkers->is_active &= ~ends_group | (walkers->bit < walkers->limit);
}

// Stage by stage, so that the vectors' gathers are under way together. False once all are done.
SHARED_INLINE bool advance_all(const JpegCodes *codes, Walkers *all, size_t count) {
    Lanes words[VECTORS], steps[VECTORS], is_active = {0};
    for (size_t i = 0; i < count; i++)
        words[i] = next_bits(codes, &all[i]);
    for (size_t i = 0; i < count; i++)
        steps[i] = look_up(codes, &all[i], words[i]);
    for (size_t i = 0; i < count; i++) {
        advance(codes, &all[i], words[i], steps[i]);
        is_active |= all[i].is_active;
    }
    return any(is_active);
}

static void walk(const JpegCodes *codes, JpegStretch *stretches, size_t count) {
    if (count < LEAST_STRETCHES) {
        jpeg_codes_plain.walk(codes, stretches, count);
        return;
    }
    Walkers all[VECTORS] = {0};
    for (size_t i = 0; i < count; i++) {
        Walkers *walkers = &all[i / LANES];
        walkers->bit[i % LANES] = (int32_t)stretches[i].start;
        walkers->limit[i % LANES] = (int32_t)stretches[i].limit;
        walkers->table[i % LANES] = (int32_t)codes->dc_tables[0];
        walkers->is_active = walkers->bit < walkers->limit;
    }
    while (advance_all(codes, all, divide_up(count, LANES)))
        ;
    for (size_t i = 0; i < count; i++) {
        const Walkers *walkers = &all[i / LANES];
        stretches[i].end = (uint32_t)walkers->bit[i % LANES];
        stretches[i].groups = (uint32_t)walkers->groups[i % LANES];
        stretches[i].is_damaged = walkers->is_damaged[i % LANES];
    }
}

const JpegCodesKernels jpeg_codes_avx2 = {walk};
