#include "codec/jpeg/write_avx2.h"

#include <immintrin.h>
#include <pthread.h>
#include <stdlib.h>

#include "codec/jpeg/segments.h"

enum {
    END_OF_BLOCK = 0,
    SIXTEEN_ZEROS = 0xf0,
    MAX_VALUE = 2047,
    VECTOR_BYTES = 32,
    // A span has at most 48 blocks, and a coefficient takes at most 26 bits.
    MAX_SPAN_BYTES = 48 * JPEG_BLOCK * 26 / 8 + VECTOR_BYTES,
    USUAL_RATIO = 8,
};

// An entry has a value's size in the low 4 bits, and the bits that encode the value above those.
static uint16_t coded_values[2 * MAX_VALUE + 1];
// This maps a zigzag index to an index in a JpegBlockPair.
static uint8_t positions[JPEG_BLOCK];

static void fill_tables(void) {
    for (int value = -MAX_VALUE; value <= MAX_VALUE; value++) {
        unsigned size = 31 - (unsigned)__builtin_clz(2 * (unsigned)abs(value) + 1);
        coded_values[value + MAX_VALUE] =
            (uint16_t)(_bzhi_u32((unsigned)(value - (value < 0)), size) << 4 | size);
    }
    for (unsigned row = 0; row < JPEG_BLOCK_SIDE; row++)
        for (unsigned column = 0; column < JPEG_BLOCK_SIDE; column++)
            positions[jpeg_zigzag_index(row, column)] =
                (uint8_t)(row * JPEG_PAIR_PIXELS + jpeg_index_of_column(column));
}

// These are a JpegCoding's codewords, shifted to leave room for the value's bits, which their
// lengths include.
typedef struct {
    uint32_t dc[16], ac[UINT8_MAX + 1];
} WideCodewords;

static void widen(uint32_t *wide, const uint32_t *codewords, size_t count) {
    for (unsigned symbol = 0; symbol < count; symbol++)
        wide[symbol] =
            codewords[symbol] >> 5 << symbol % 16 << 5 | (codewords[symbol] % 32 + symbol % 16);
}

typedef struct {
    uint8_t *next;
    uint64_t pending;
    unsigned pending_length;
} CodeWriter;

SHARED_INLINE void put_bits(CodeWriter *writer, uint32_t bits, unsigned length) {
    writer->pending = writer->pending << length | bits;
    writer->pending_length += length;
    uint64_t bytes = __builtin_bswap64(writer->pending << (-writer->pending_length & 63));
    memcpy(writer->next, &bytes, sizeof bytes);
    writer->next += writer->pending_length / 8;
    writer->pending_length %= 8;
}

SHARED_INLINE void put_value(CodeWriter *writer, const uint32_t *codewords, ptrdiff_t value) {
    uint32_t coded = coded_values[value + MAX_VALUE], codeword = codewords[coded % 16];
    put_bits(writer, codeword >> 5 | coded >> 4, codeword % 32);
}

SHARED_INLINE void put_block(CodeWriter *writer, const WideCodewords *codewords,
                             const JpegBlockPair *pair, size_t half, int *last_dc) {
    const int16_t *values = (const int16_t *)pair->rows + half * JPEG_BLOCK_SIDE;
    put_value(writer, codewords->dc, values[0] - *last_dc);
    *last_dc = values[0];
    size_t next = 1;
    for (uint64_t rest = pair->nonzero[half] & ~(uint64_t)1; rest; rest = _blsr_u64(rest)) {
        size_t index = _tzcnt_u64(rest), zeros = index - next;
        for (; __builtin_expect(zeros >= 16, 0); zeros -= 16)
            put_value(writer, codewords->ac + SIXTEEN_ZEROS, 0);
        put_value(writer, codewords->ac + 16 * zeros, values[positions[index]]);
        next = index + 1;
    }
    if (next < JPEG_BLOCK)
        put_value(writer, codewords->ac + END_OF_BLOCK, 0);
}

typedef struct {
    const Image *image;
    JpegLayout layout;
    JpegDividers dividers[2];
    WideCodewords codewords[2];
    JpegSamples samples[JPEG_COMPONENTS];
    JpegBlockPair luma[2][JPEG_SPAN_PAIRS], chroma[2][JPEG_SPAN_PAIRS];
    int last_dcs[JPEG_COMPONENTS];
    CodeWriter writer;
    uint8_t codes[MAX_SPAN_BYTES]; // the codes of one span, not yet stuffed
    uint8_t *file;
    size_t size, capacity;
} Encoder;

static void transform_span(Encoder *encoder, size_t left, size_t top, size_t pixels) {
    JpegLayout layout = encoder->layout;
    jpeg_take_samples(encoder->image, layout, left, top, pixels, encoder->samples);
    for (size_t y = 0; y < layout.luma_down; y++)
        for (size_t x = 0; x < pixels; x += JPEG_PAIR_PIXELS)
            jpeg_transform_pair(encoder->samples[0].rows[y * JPEG_BLOCK_SIDE] + x,
                                &encoder->dividers[0], &encoder->luma[y][x / JPEG_PAIR_PIXELS]);
    for (size_t c = 0; c < 2 && layout.blocks_per_mcu > 1; c++)
        for (size_t x = 0; x < pixels / layout.luma_across; x += JPEG_PAIR_PIXELS)
            jpeg_transform_pair(encoder->samples[1 + c].rows[0] + x, &encoder->dividers[1],
                                &encoder->chroma[c][x / JPEG_PAIR_PIXELS]);
}

static void code_span(Encoder *encoder, size_t left, size_t top, size_t mcus) {
    Shape shape = encoder->image->shape;
    size_t side = encoder->layout.luma_across, chromas = encoder->layout.blocks_per_mcu > 1 ? 2 : 0;
    const WideCodewords *codewords = encoder->codewords;
    CodeWriter writer = encoder->writer;
    for (size_t mcu = 0; mcu < mcus; mcu++) {
        for (size_t block = 0; block < side * side; block++) {
            size_t x = mcu * side + block % 2, y = block / 2;
            if (left + x * JPEG_BLOCK_SIDE < shape.width &&
                top + y * JPEG_BLOCK_SIDE < shape.height) {
                put_block(&writer, codewords, &encoder->luma[y][x / 2], x % 2, encoder->last_dcs);
            } else { // A dummy block repeats the DC value of the block before it.
                put_value(&writer, codewords->dc, 0);
                put_value(&writer, codewords->ac + END_OF_BLOCK, 0);
            }
        }
        for (size_t c = 0; c < chromas; c++)
            put_block(&writer, codewords + 1, &encoder->chroma[c][mcu / 2], mcu % 2,
                      encoder->last_dcs + 1 + c);
    }
    encoder->writer = writer;
}

// Moves the finished bytes from `codes` to the file, with a 0 after each 0xff. Returns false if
// memory is short.
static bool stuff(Encoder *encoder) {
    if (encoder->capacity - encoder->size < 2ul * MAX_SPAN_BYTES) {
        size_t capacity =
            2ul * MAX_SPAN_BYTES +
            max_size(2 * encoder->capacity, packed_bytes(encoder->image->shape) / USUAL_RATIO);
        uint8_t *file = realloc(encoder->file, capacity);
        if (!file)
            return false;
        encoder->file = file;
        encoder->capacity = capacity;
    }
    uint8_t *to = encoder->file + encoder->size;
    for (const uint8_t *from = encoder->codes, *end = encoder->writer.next; from < end;) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)from);
        _mm256_storeu_si256((__m256i *)to, bytes);
        size_t count = min_size((size_t)(end - from), VECTOR_BYTES);
        size_t plain = _tzcnt_u32(
            (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(-1))));
        if (plain < count) {
            count = plain + 1;
            to++[count] = 0;
        }
        from += count;
        to += count;
    }
    encoder->size = (size_t)(to - encoder->file);
    encoder->writer.next = encoder->codes;
    return true;
}

static bool write_scan(Encoder *encoder) {
    JpegLayout layout = encoder->layout;
    size_t side = (size_t)layout.luma_across * JPEG_BLOCK_SIDE, width = layout.mcus_across * side;
    for (size_t top = 0; top < layout.mcus_down * side; top += side)
        for (size_t left = 0; left < width; left += JPEG_SPAN_PIXELS) {
            size_t pixels = min_size(width - left, JPEG_SPAN_PIXELS);
            transform_span(encoder, left, top, round_up(pixels, JPEG_PAIR_PIXELS));
            code_span(encoder, left, top, pixels / side);
            if (!stuff(encoder))
                return false;
        }
    // The last byte is padded with ones.
    put_bits(&encoder->writer, 0x7f, 7);
    if (!stuff(encoder))
        return false;
    encoder->file[encoder->size++] = 0xff;
    encoder->file[encoder->size++] = MARKER_END;
    return true;
}

Bytes jpeg_write_avx2(Bytes header, const JpegCodings *codings, JpegLayout layout,
                      const Image *image, Report *report) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    Encoder encoder = {.image = image,
                       .layout = layout,
                       .file = (uint8_t *)header.data,
                       .size = header.size,
                       .capacity = header.size};
    encoder.writer.next = encoder.codes;
    for (size_t i = 0; i < (layout.blocks_per_mcu > 1 ? 2 : 1); i++) {
        jpeg_prepare_dividers(&codings->of[i], &encoder.dividers[i]);
        widen(encoder.codewords[i].dc, codings->of[i].dc, COUNT_OF(codings->of[i].dc));
        widen(encoder.codewords[i].ac, codings->of[i].ac, COUNT_OF(codings->of[i].ac));
    }
    if (!failed(report) && !write_scan(&encoder))
        fail_out_of_memory(report);
    return (Bytes){encoder.file, encoder.size};
}
