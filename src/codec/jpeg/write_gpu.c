#include "codec/jpeg/write_gpu.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "codec/jpeg/encode_gpu.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/write.h"

enum {
    MOST_HEADER_BYTES = 1024,
    MOST_QUALITY = 100,
    MOST_ROOM_FOR_NOISE = 64 << 10,
    END_MARKER_BYTES = 2,
};

typedef enum {
    SAMPLING_GREY,
    SAMPLING_444,
    SAMPLING_420,
    SAMPLING_COUNT,
} Sampling;

// What libjpeg-turbo writes before the scan, and the tables in that. Only the size varies.
typedef struct {
    atomic_bool is_made;
    uint8_t header[MOST_HEADER_BYTES];
    size_t header_bytes, size_offset;
    JpegCodings codings;
} Template;

static void take_quantizers(Bytes table, JpegCodings *codings) {
    JpegCoding *coding = &codings->of[table.data[0] % 2];
    for (unsigned i = 0; i < JPEG_BLOCK; i++) {
        // The DCT enlarges by eight.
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

static void make_template(Template *template, const WriteOptions *options, Sampling sampling,
                          Report *report) {
    Image pixel = {
        {1, 1, sampling == SAMPLING_GREY ? 1 : 3, SAMPLE_U8}, (uint8_t[3]){0}, 3, MEMORY_PAGEABLE};
    Bytes file = jpeg_encode_with_libjpeg(options, &pixel, NULL, report), rest = file;
    for (Segment segment = {0};
         !failed(report) && segment.marker != MARKER_SCAN && take_segment(&rest, &segment);) {
        if (segment.marker == MARKER_QUANTIZERS)
            take_quantizers(segment.payload, &template->codings);
        else if (segment.marker == MARKER_HUFFMAN_TABLE)
            take_codewords(segment.payload, &template->codings);
        else if (segment.marker == MARKER_BASELINE)
            template->size_offset = (size_t)(segment.payload.data - file.data) + 1;
    }
    if (!failed(report)) {
        template->header_bytes = file.size - rest.size;
        memcpy(template->header, file.data, template->header_bytes);
        template->is_made = true;
    }
    free((void *)file.data);
}

// NULL on failure.
static const Template *template_for(const WriteOptions *options, Sampling sampling,
                                    Report *report) {
    static Template templates[MOST_QUALITY + 1][SAMPLING_COUNT];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    Template *template = &templates[options->jpeg_quality][sampling];
    if (!template->is_made) {
        pthread_mutex_lock(&lock);
        if (!template->is_made)
            make_template(template, options, sampling, report);
        pthread_mutex_unlock(&lock);
    }
    return template->is_made ? template : NULL;
}

static Bytes header_for(const Template *template, Shape shape, const Metadata *metadata,
                        Report *report) {
    uint8_t *header = array_of_zeros(template->header_bytes, 1, report);
    if (!header)
        return (Bytes){0};
    memcpy(header, template->header, template->header_bytes);
    uint8_t size[] = {(uint8_t)(shape.height >> 8), (uint8_t)shape.height,
                      (uint8_t)(shape.width >> 8), (uint8_t)shape.width};
    memcpy(header + template->size_offset, size, sizeof size);
    return jpeg_with_profile((Bytes){header, template->header_bytes}, metadata, shape, report);
}

static JpegLayout layout_of(Sampling sampling, Shape shape) {
    unsigned luma = sampling == SAMPLING_420 ? 2 : 1;
    size_t side = (size_t)luma * JPEG_BLOCK_SIDE;
    return (JpegLayout){luma,
                        luma,
                        luma * luma + (sampling == SAMPLING_GREY ? 0 : 2),
                        (unsigned)divide_up(shape.width, side),
                        (unsigned)divide_up(shape.height, side),
                        0};
}

// Pinned memory is dear, and photos take under half of what noise does.
static size_t room_for(const WriteOptions *options, Shape shape) {
    size_t noise = jpeg_size_of_noise(options, shape);
    return round_up(max_size(noise / 2, min_size(noise, MOST_ROOM_FOR_NOISE)), 16);
}

typedef struct {
    JpegEncoding job;
    Bytes *part;
} Ending;

static void end_scan(Executor *exec, const void *context) {
    const Ending *ending = context;
    JpegVerdict verdict = *ending->job.verdict;
    if (verdict.size > ending->job.room) {
        fail_as(exec->report, FAILURE_DECLINED, "the GPU has no room for this JPEG's scan");
        return;
    }
    memcpy(ending->job.scan + verdict.size, (uint8_t[]){0xff, MARKER_END}, END_MARKER_BYTES);
    *ending->part = (Bytes){ending->job.scan, verdict.size + END_MARKER_BYTES};
    if (verdict.has_transparency)
        jpeg_warn_of_transparency(exec->report);
}

bool jpeg_encodes_on_gpu(const WriteOptions *options, Shape shape) {
    (void)shape;
    return !options->keep_on_host;
}

void jpeg_write_on_gpu(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file) {
    Executor *host = exec->host;
    Shape shape = image->shape;
    Sampling sampling = colour_channels(shape) == 1 ? SAMPLING_GREY
                        : options->jpeg_full_chroma ? SAMPLING_444
                                                    : SAMPLING_420;
    Bytes *parts = exec_alloc(host, 2 * sizeof *parts);
    JpegCodings *codings = exec_alloc(host, sizeof *codings);
    JpegEncoding job = {*image, layout_of(sampling, shape), .room = room_for(options, shape)};
    job.verdict = exec_alloc(host, sizeof *job.verdict);
    job.scan = exec_alloc(host, job.room + END_MARKER_BYTES);
    *file = (EncodedFile){parts, 2, .heap_bytes = metadata->profile.icc_bytes};
    const Template *template =
        exec_is_live(exec) ? template_for(options, sampling, exec->report) : NULL;
    if (template) {
        parts[0] = header_for(template, shape, metadata, exec->report);
        file->heap = (void *)parts[0].data;
        *codings = template->codings;
        *job.verdict = (JpegVerdict){0};
    }
    size_t mark = exec_mark(exec);
    job.codings = exec_upload(exec, codings, sizeof *codings);
    gpu_jpeg_encode(exec, &job);
    exec_release(exec, mark);
    exec_finally(exec, end_scan, &(Ending){job, parts + 1}, sizeof(Ending));
}
