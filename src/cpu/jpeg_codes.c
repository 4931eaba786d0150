#include "core/kernels/jpeg_codes.h"

#include <string.h>

SHARED_INLINE JpegStep step_at(const JpegCodes *codes, size_t table, uint32_t bit, bool is_late) {
    uint32_t word = 0;
    memcpy(&word, codes->bytes + bit / 8, sizeof word);
    word = __builtin_bswap32(word) << bit % 8;
    const JpegSteps *steps = &codes->steps[table][word >> (32 - JPEG_WINDOW_BITS)];
    JpegStep step = is_late ? steps->single : steps->several;
    return step.bits ? step : jpeg_search(codes, table, word);
}

static JpegStretch walk_one(const JpegCodes *codes, uint32_t start, uint32_t limit) {
    JpegStretch stretch = {.start = start, .limit = limit, .end = start};
    for (; stretch.end < limit; stretch.groups++) {
        for (size_t block = 0; block < codes->group_blocks; block++) {
            size_t position = 0;
            for (size_t table = codes->dc_tables[block]; position < JPEG_BLOCK;
                 table = codes->ac_tables[block]) {
                JpegStep step = step_at(codes, table, stretch.end, position >= JPEG_LATE_IN_BLOCK);
                stretch.end += step.bits;
                position += step.advance;
            }
            stretch.is_damaged |= position > JPEG_BLOCK && position <= JPEG_END_OF_BLOCK;
        }
    }
    return stretch;
}

static void walk(const JpegCodes *codes, JpegStretch *stretches, size_t count) {
    for (size_t i = 0; i < count; i++)
        stretches[i] = walk_one(codes, stretches[i].start, stretches[i].limit);
}

const JpegCodesKernels jpeg_codes_plain = {walk};
