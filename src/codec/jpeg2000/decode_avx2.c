#include "codec/jpeg2000/decode_avx2.h"

#include <immintrin.h>
#include <string.h>

#include "codec/jpeg2000/floats.h"
#include "codec/jpeg2000/packets.h"
#include "codec/jpeg2000/passes_avx2.h"
#include "codec/jpeg2000/probe.h"
#include "codec/jpeg2000/wavelet_avx2.h"

enum {
    COLOURS = 3,
    LANES = 8,
    MID_GREY = 128,
};

typedef struct Jpeg2000Scratch {
    bool equals_openjpeg; // The installed library has our arithmetic.
    BlockDecoder blocks;
    PacketParser parser;
    TileParts parts;
    ARRAY_OF(uint8_t) codes;
    ARRAY_OF(float) planes; // These are the samples of each component, and then subbands.
    Report report;
} Scratch;

static Scratch *scratch_create(void) {
    Scratch *scratch = calloc(1, sizeof *scratch);
    if (scratch) {
        scratch->equals_openjpeg = openjpeg_computes_as_ours(&scratch->report);
        block_decoder_open(&scratch->blocks);
    }
    return scratch;
}

void jpeg2000_scratch_release(Scratch *scratch) {
    if (!scratch)
        return;
    packet_parser_release(&scratch->parser);
    free(scratch->parts.items);
    free(scratch->codes.items);
    free(scratch->planes.items);
    free(scratch);
}

static void decode_component(Scratch *scratch, Shape shape, size_t component, size_t pitch) {
    const PacketParser *parser = &scratch->parser;
    const ComponentCoding *coding = &parser->coding.components[component];
    float *subbands = scratch->planes.items + COLOURS * pitch * shape.height;
    memset(subbands, 0, pitch * shape.height * sizeof *subbands);
    for (const CodeBlock *block = parser->blocks.items;
         block < parser->blocks.items + parser->blocks.count; block++)
        if (block->passes && block->component == component)
            block_decoder_run(&scratch->blocks, block, scratch->codes.items + block->first_byte,
                              subbands + block->top * pitch + block->left, pitch);
    jpeg2000_undo_wavelet_avx2(subbands, scratch->planes.items + component * pitch * shape.height,
                               pitch, halved_side((unsigned)shape.width, coding->across_log),
                               halved_side((unsigned)shape.height, coding->down_log),
                               parser->coding.levels);
}

// Returns the samples of eight pixels from column x on, in a row that may be subsampled.
static inline __m256 samples_at(const float *row, size_t x, unsigned across_log) {
    __m256i places = _mm256_srl_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                      _mm_cvtsi32_si128((int)across_log));
    return _mm256_permutevar8x32_ps(_mm256_loadu_ps(row + (x >> across_log)), places);
}

static inline __m256 times(__m256 samples, float weight) {
    return _mm256_mul_ps(samples, _mm256_set1_ps(weight));
}

static inline __m256i nearest_bytes(__m256 samples) {
    samples = _mm256_min_ps(_mm256_max_ps(samples, _mm256_set1_ps(-MID_GREY)),
                            _mm256_set1_ps(MID_GREY - 1));
    return _mm256_add_epi32(_mm256_cvtps_epi32(samples), _mm256_set1_epi32(MID_GREY));
}

// This writes up to 32 bytes past the row's pixels.
static void make_row(const CodingParameters *coding, const float *const rows[COLOURS], size_t width,
                     uint8_t *pixels) {
    const __m256i packing = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
    for (size_t x = 0; x < width; x += LANES) {
        __m256 first = samples_at(rows[0], x, coding->components[0].across_log),
               second = samples_at(rows[1], x, coding->components[1].across_log),
               third = samples_at(rows[2], x, coding->components[2].across_log);
        if (coding->has_colour_transform) {
            __m256 luma = first, cb = second, cr = third;
            first = _mm256_add_ps(luma, times(cr, J2K_RED_OF_CR));
            second = _mm256_sub_ps(_mm256_sub_ps(luma, times(cb, J2K_GREEN_OF_CB)),
                                   times(cr, J2K_GREEN_OF_CR));
            third = _mm256_add_ps(luma, times(cb, J2K_BLUE_OF_CB));
        }
        __m256i all = _mm256_or_si256(
            _mm256_or_si256(nearest_bytes(first), _mm256_slli_epi32(nearest_bytes(second), 8)),
            _mm256_slli_epi32(nearest_bytes(third), 16));
        all = _mm256_shuffle_epi8(all, packing);
        _mm_storeu_si128((__m128i *)(pixels + COLOURS * x), _mm256_castsi256_si128(all));
        _mm_storeu_si128((__m128i *)(pixels + COLOURS * (x + LANES / 2)),
                         _mm256_extracti128_si256(all, 1));
    }
}

static void convert_ycbcr(uint8_t *pixels, size_t width) {
    for (uint8_t *pixel = pixels; pixel < pixels + COLOURS * width; pixel += COLOURS) {
        int samples[COLOURS] = {pixel[0], pixel[1], pixel[2]};
        ycbcr_to_rgb(YCBCR_OF_SLIDES, 8, samples);
        for (size_t c = 0; c < COLOURS; c++)
            pixel[c] = (uint8_t)samples[c];
    }
}

static void make_pixels(const Scratch *scratch, bool is_ycbcr, size_t pitch, const Image *target) {
    const CodingParameters *coding = &scratch->parser.coding;
    Shape shape = target->shape;
    for (size_t y = 0; y < shape.height; y++) {
        const float *rows[COLOURS];
        uint8_t pixels[COLOURS * J2K_MAX_AVX2_SIDE + 32];
        for (size_t c = 0; c < COLOURS; c++)
            rows[c] = scratch->planes.items +
                      (c * shape.height + (y >> coding->components[c].down_log)) * pitch;
        make_row(coding, rows, shape.width, pixels);
        if (is_ycbcr)
            convert_ycbcr(pixels, shape.width);
        memcpy(image_row(target, y), pixels, row_bytes(shape));
    }
}

bool jpeg2000_decode_cell_avx2(const Jpeg2000Cell *cell, uint8_t *target, size_t pitch,
                               Scratch **kept) {
    Shape shape = cell->shape;
    if (shape.channels != COLOURS || shape.type != SAMPLE_U8 ||
        max_size(shape.width, shape.height) > J2K_MAX_AVX2_SIDE ||
        cell->stored.size > packed_bytes(shape) || (!*kept && !(*kept = scratch_create())))
        return false;
    Scratch *scratch = *kept;
    Report *report = &scratch->report;
    Codestream stream;
    YcbcrRule ycbcr;
    report_clear(report);
    if (!scratch->equals_openjpeg ||
        !jpeg2000_open_cell(cell, &stream, &scratch->parts, &ycbcr, report) || stream.bits != 8 ||
        parse_packets(&scratch->parser, &stream, report) != PACKETS_SOUND ||
        scratch->parser.coding.is_reversible)
        return false;
    size_t plane_pitch = stream.shape.width + LANES;
    if (!ARRAY_RESERVE(scratch->codes, cell->stored.size, report) ||
        !ARRAY_RESERVE(scratch->planes, (COLOURS + 1) * plane_pitch * stream.shape.height, report))
        return false;
    join_layers(&scratch->parser, scratch->codes.items, 0);
    for (size_t component = 0; component < COLOURS; component++)
        decode_component(scratch, stream.shape, component, plane_pitch);
    Image pixels = {.shape = stream.shape, .pitch = pitch};
    pixels.data = target;
    make_pixels(scratch, ycbcr != YCBCR_NONE, plane_pitch, &pixels);
    return true;
}
