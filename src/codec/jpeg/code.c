#include "codec/jpeg/code.h"

enum {
    SIXTEEN_ZEROS = 0xf0,
};

static JpegSymbol step_of(unsigned length, unsigned symbol, JpegCodeKind kind) {
    unsigned zeros = symbol >> 4, value_bits = symbol & 15;
    bool ends_block = kind != JPEG_CODE_DC && !value_bits && symbol != SIXTEEN_ZEROS;
    if (ends_block && kind == JPEG_CODE_PROGRESSIVE_AC)
        value_bits = zeros;
    return (JpegSymbol){.code_bits = length & 31,
                        .value_bits = value_bits & 15,
                        .advance = (ends_block ? JPEG_BLOCK : zeros + 1) & 127};
}

bool jpeg_build_code(const uint8_t *counts, const uint8_t *symbols, JpegCodeKind kind,
                     JpegCode *code) {
    *code = (JpegCode){0};
    unsigned next = 0, index = 0;
    for (unsigned length = 1; length <= JPEG_MAX_CODE_BITS; length++, next *= 2) {
        unsigned end = next + counts[length - 1];
        // No code may be all ones, because ones are used to pad the last byte.
        if (end >= 1u << length || index + counts[length - 1] > COUNT_OF(code->symbols))
            return false;
        for (; next < end; next++, index++) {
            if (kind == JPEG_CODE_DC && symbols[index] >> 4)
                return false;
            JpegSymbol symbol = code->symbols[index] = step_of(length, symbols[index], kind);
            code->flat_bits = symbols[index] ? code->flat_bits : length;
            unsigned windows = (1u << JPEG_SHORT_CODE_BITS) >> length;
            for (unsigned i = 0; i < windows; i++)
                code->short_symbols[(size_t)next * windows + i] = symbol;
        }
        if (length > JPEG_SHORT_CODE_BITS) {
            code->ends[length - JPEG_SHORT_CODE_BITS - 1] = end << (JPEG_MAX_CODE_BITS - length);
            code->offsets[length - JPEG_SHORT_CODE_BITS - 1] = (int32_t)index - (int32_t)end;
        }
    }
    return true;
}
