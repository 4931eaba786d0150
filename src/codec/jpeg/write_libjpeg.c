#include "codec/jpeg/write_libjpeg.h"

#include <stdlib.h>
#include <string.h>

#include "codec/density.h"
#include "codec/icc.h"
#include "codec/jpeg/errors.h"
#include "codec/jpeg/file.h"

enum {
    MIN_ROOM = 4096,
    // Few photos compress by less than this, so the buffer seldom has to grow.
    USUAL_RATIO = 4,
};

// The worst case is twice the pixels, too much to reserve in an arena, so the file is on the heap.
typedef struct {
    // This comes first, so that libjpeg's pointer to it is also a pointer to the whole struct.
    struct jpeg_destination_mgr manager;
    uint8_t *memory;
    size_t capacity, next_capacity;
} HeapOutput;

static boolean grow(j_compress_ptr encoder) {
    HeapOutput *destination = (HeapOutput *)encoder->dest;
    uint8_t *memory = realloc(destination->memory, destination->next_capacity);
    if (!memory) {
        ERREXIT1(encoder, JERR_OUT_OF_MEMORY, 0);
        return FALSE;
    }
    destination->memory = memory;
    destination->manager.next_output_byte = memory + destination->capacity;
    destination->manager.free_in_buffer = destination->next_capacity - destination->capacity;
    destination->capacity = destination->next_capacity;
    destination->next_capacity *= 2;
    return TRUE;
}

static void start_destination(j_compress_ptr encoder) {
    grow(encoder);
}

static void leave_destination(j_compress_ptr encoder) {
    (void)encoder;
}

typedef struct {
    const WriteOptions *options;
    const Image *image;
    // libjpeg cannot skip the alpha of a grey image, so each row's grey is copied here.
    uint8_t *grey_row;
    HeapOutput destination;
} JpegJob;

static void write_rows(j_compress_ptr encoder, JpegJob *job) {
    static const J_COLOR_SPACE spaces[] = {JCS_GRAYSCALE, JCS_GRAYSCALE, JCS_RGB, JCS_EXT_RGBX};
    Shape shape = job->image->shape;
    jpeg_create_compress(encoder);
    encoder->dest = &job->destination.manager;
    encoder->image_width = (JDIMENSION)shape.width;
    encoder->image_height = (JDIMENSION)shape.height;
    encoder->input_components = job->grey_row ? 1 : (int)shape.channels;
    encoder->in_color_space = spaces[shape.channels - 1];
    jpeg_set_defaults(encoder);
    jpeg_set_quality(encoder, job->options->jpeg_quality, TRUE);
    if (job->options->jpeg_full_chroma)
        encoder->comp_info[0].h_samp_factor = encoder->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(encoder, TRUE);
    for (size_t y = 0; y < shape.height; y++) {
        JSAMPROW row = image_row(job->image, y);
        for (size_t x = 0; job->grey_row && x < shape.width; x++)
            job->grey_row[x] = row[2 * x];
        jpeg_write_scanlines(encoder, job->grey_row ? &job->grey_row : &row, 1);
    }
    jpeg_finish_compress(encoder);
}

static void run_encoder(JpegJob *job, Report *report) {
    JpegErrors errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_errors_open(&errors)};
    if (setjmp(errors.escape) == 0)
        write_rows(&encoder, job);
    else
        fail(report, "cannot encode JPEG: libjpeg says \"%s\"", errors.message);
    jpeg_destroy_compress(&encoder);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through `job`
Bytes jpeg_encode_with_libjpeg(const WriteOptions *options, const Image *image, uint8_t *grey_row,
                               Report *report) {
    JpegJob job = {
        .options = options,
        .image = image,
        .grey_row = grey_row,
        .destination = {.manager = {.init_destination = start_destination,
                                    .empty_output_buffer = grow,
                                    .term_destination = leave_destination},
                        .next_capacity = MIN_ROOM + packed_bytes(image->shape) / USUAL_RATIO}};
    run_encoder(&job, report);
    const HeapOutput *written = &job.destination;
    return (Bytes){written->memory, written->capacity - written->manager.free_in_buffer};
}

static void set_density(uint8_t *file, Resolution resolution, Report *report) {
    static const DensityFormat jfif = {
        .title = "JPEG",
        .max_number = UINT16_MAX,
        .unit_count = 2,
        .units_per_metre = {INCHES_PER_METRE, CENTIMETRES_PER_METRE}};
    Density density = density_for(resolution, &jfif, report);
    uint8_t fields[JFIF_DENSITY_BYTES] = {(uint8_t)density.unit, (uint8_t)(density.across >> 8),
                                          (uint8_t)density.across, (uint8_t)(density.down >> 8),
                                          (uint8_t)density.down};
    memcpy(file + WRITTEN_JFIF_PAYLOAD + JFIF_DENSITY_OFFSET, fields, sizeof fields);
}

Bytes jpeg_with_metadata(Bytes file, const Metadata *metadata, Shape shape, Report *report) {
    if (states_resolution(metadata->resolution) && !failed(report))
        set_density((uint8_t *)file.data, metadata->resolution, report);
    Bytes icc = failed(report) ? (Bytes){0} : icc_unpacked(&metadata->profile, shape, report);
    if (icc.size && !jpeg_insert_icc(&file, icc))
        fail_out_of_memory(report);
    free((void *)icc.data);
    return file;
}

size_t jpeg_size_of_noise(const WriteOptions *options, Shape shape) {
    size_t halves = colour_channels(shape) == 1 ? 2 : options->jpeg_full_chroma ? 6 : 3;
    size_t bits = options->jpeg_quality > 95 ? 14 : options->jpeg_quality > 90 ? 9 : 7;
    return MIN_ROOM + round_up(shape.width, 16) * round_up(shape.height, 16) * halves * bits / 16;
}

void jpeg_warn_of_transparency(Report *report) {
    add_warning(report, "JPEG has no alpha, so transparency is dropped; write PNG to keep it");
}
