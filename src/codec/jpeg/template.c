#include "codec/jpeg/template.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/fork.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/write_libjpeg.h"

enum {
    MAX_QUALITY = 100,
};

typedef enum {
    SAMPLING_GREY,
    SAMPLING_444,
    SAMPLING_420,
    SAMPLING_COUNT,
} Sampling;

static Sampling sampling_of(const WriteOptions *options, Shape shape) {
    return colour_channels(shape) == 1 ? SAMPLING_GREY
           : options->jpeg_full_chroma ? SAMPLING_444
                                       : SAMPLING_420;
}

static void take_quantizers(Bytes table, JpegCodings *codings) {
    JpegCoding *coding = &codings->of[table.data[0] % 2];
    for (unsigned i = 0; i < JPEG_BLOCK; i++) {
        // The DCT scales its results by eight.
        uint32_t divisor =
            8u * table.data[1 + jpeg_zigzag_index(i / JPEG_BLOCK_SIDE, i % JPEG_BLOCK_SIDE)];
        coding->divisors[i] = divisor;
        coding->reciprocals[i] = UINT32_MAX / divisor + 1;
    }
}

static void take_codewords(Bytes table, JpegCodings *codings) {
    JpegCoding *coding = &codings->of[table.data[0] % 2];
    uint32_t *codewords = table.data[0] >> 4 ? coding->ac : coding->dc, next = 0;
    const uint8_t *symbol = table.data + 1 + JPEG_MAX_CODE_BITS;
    for (uint32_t length = 1; length <= JPEG_MAX_CODE_BITS; length++, next *= 2)
        for (size_t i = 0; i < table.data[length]; i++)
            codewords[*symbol++] = next++ << 5 | length;
}

static void make_template(JpegTemplate *model, const WriteOptions *options, Sampling sampling,
                          Report *report) {
    Image pixel = {
        {1, 1, sampling == SAMPLING_GREY ? 1 : 3, SAMPLE_U8}, (uint8_t[3]){0}, 3, MEMORY_PAGEABLE};
    Bytes file = jpeg_encode_with_libjpeg(options, &pixel, NULL, report), rest = file;
    for (Segment segment = {0};
         !failed(report) && segment.marker != MARKER_SCAN && take_segment(&rest, &segment);) {
        if (segment.marker == MARKER_QUANTIZERS)
            take_quantizers(segment.payload, &model->codings);
        else if (segment.marker == MARKER_HUFFMAN_TABLE)
            take_codewords(segment.payload, &model->codings);
        else if (segment.marker == MARKER_BASELINE)
            model->size_offset = (size_t)(segment.payload.data - file.data) + 1;
    }
    if (!failed(report)) {
        model->header_bytes = file.size - rest.size;
        memcpy(model->header, file.data, model->header_bytes);
    }
    free((void *)file.data);
}

PROCESS_LOCK(lock);

const JpegTemplate *jpeg_template_for(const WriteOptions *options, Shape shape, Report *report) {
    static struct {
        atomic_bool is_made;
        JpegTemplate model;
    } known[MAX_QUALITY + 1][SAMPLING_COUNT];
    Sampling sampling = sampling_of(options, shape);
    JpegTemplate *model = &known[options->jpeg_quality][sampling].model;
    atomic_bool *is_made = &known[options->jpeg_quality][sampling].is_made;
    if (!*is_made) {
        pthread_mutex_lock(&lock);
        if (!*is_made)
            make_template(model, options, sampling, report);
        *is_made = model->header_bytes > 0;
        pthread_mutex_unlock(&lock);
    }
    return *is_made ? model : NULL;
}

Bytes jpeg_header_for(const JpegTemplate *model, Shape shape, const Metadata *metadata,
                      Report *report) {
    uint8_t *header = array_of_zeros(model->header_bytes, 1, report);
    if (!header)
        return (Bytes){0};
    memcpy(header, model->header, model->header_bytes);
    uint8_t size[] = {(uint8_t)(shape.height >> 8), (uint8_t)shape.height,
                      (uint8_t)(shape.width >> 8), (uint8_t)shape.width};
    memcpy(header + model->size_offset, size, sizeof size);
    return jpeg_with_metadata((Bytes){header, model->header_bytes}, metadata, shape, report);
}

JpegLayout jpeg_layout_to_write(const WriteOptions *options, Shape shape) {
    Sampling sampling = sampling_of(options, shape);
    unsigned luma = sampling == SAMPLING_420 ? 2 : 1;
    size_t side = (size_t)luma * JPEG_BLOCK_SIDE;
    return (JpegLayout){.luma_across = luma,
                        .luma_down = luma,
                        .blocks_per_mcu = luma * luma + (sampling == SAMPLING_GREY ? 0 : 2),
                        .mcus_across = (unsigned)divide_up(shape.width, side),
                        .mcus_down = (unsigned)divide_up(shape.height, side),
                        .mcus_per_interval = 0};
}
