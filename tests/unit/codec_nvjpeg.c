// nvJPEG against libjpeg-turbo, from many threads at once so that batches form.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "codec/decode.h"
#include "codec/encode.h"
#include "codec/jpeg_scan.h"
#include "cpu/runtime.h"
#include "gpu/jpeg.h"
#include "gpu/runtime.h"
#include "harness/content.h"
#include "harness/random.h"
#include "harness/test.h"

enum {
    CALLERS = 24,
    ARENA_BYTES = 4 << 20,
    DECODE_TOLERANCE = 2,
    ENCODE_TOLERANCE = 16, // at quality 95 without subsampling; a misplaced pixel is far beyond it
};

typedef struct {
    size_t index;
    bool is_spoilt;
    Report report;
    int decode_error, encode_error;
} Caller;

// Waves that differ between the channels, so that chroma has something to interpolate.
static void paint(const Image *image, uint64_t random) {
    for (size_t y = 0; y < image->shape.height; y++)
        for (size_t i = 0; i < row_bytes(image->shape); i++) {
            size_t x = i / image->shape.channels, channel = i % image->shape.channels;
            int phase = (int)((x * (2 + 3 * channel) + y * (7 - 2 * channel)) % 400);
            image_row(image, y)[i] =
                (uint8_t)(abs(phase - 200) + (int)random_below(&random, 8) + 24);
        }
}

static Bytes compress(const Image *image, size_t kind) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &bytes, &size);
    encoder.image_width = (JDIMENSION)image->shape.width;
    encoder.image_height = (JDIMENSION)image->shape.height;
    encoder.input_components = (int)image->shape.channels;
    encoder.in_color_space = image->shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&encoder);
    encoder.comp_info[0].h_samp_factor = kind % 4 >= 2 ? 2 : 1;
    encoder.comp_info[0].v_samp_factor = kind % 4 == 3 ? 2 : 1;
    jpeg_set_quality(&encoder, kind % 11 < 3 ? 100 : 75, TRUE);
    encoder.optimize_coding = kind % 3 == 0;
    encoder.restart_in_rows = kind % 5 == 0;
    jpeg_start_compress(&encoder, TRUE);
    for (size_t y = 0; y < image->shape.height; y++)
        jpeg_write_scanlines(&encoder, (JSAMPROW[]){image_row(image, y)}, 1);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    return (Bytes){bytes, size};
}

// The greatest difference between libjpeg-turbo's pixels for `file` and those of `image`.
static int distance(Executor *host, Bytes file, const Image *image) {
    ReadOptions options = {.max_pixels = SIZE_MAX};
    ImageHeader header;
    if (!read_header(file, &options, &header, host->report) ||
        !same_shape(header.shape, image->shape))
        return UINT8_MAX;
    Image decoded = exec_alloc_image(host, header.shape);
    decode_image(host, file, &header, &options, &decoded);
    int greatest = 0;
    for (size_t y = 0; y < header.shape.height && exec_is_live(host); y++)
        for (size_t i = 0; i < row_bytes(header.shape); i++) {
            int difference = abs(image_row(&decoded, y)[i] - image_row(image, y)[i]);
            greatest = difference > greatest ? difference : greatest;
        }
    return greatest;
}

static void decode_and_encode(Caller *caller, Executor *exec) {
    uint64_t random = test_seed + caller->index;
    Shape shape = {32 + random_below(&random, 400), 32 + random_below(&random, 400),
                   caller->index % 4 ? 3 : 1, SAMPLE_U8};
    Image original = exec_alloc_image(exec->host, shape), on_gpu = exec_alloc_image(exec, shape);
    paint(&original, random);
    Bytes file = compress(&original, caller->index);
    if (caller->is_spoilt) {
        uint8_t *table = memmem(file.data, file.size, "\xff\xc4", 2);
        memset(table + 5, 0xee, 16); // more codes than there can be
    }
    gpu_jpeg_decode(exec, file, &on_gpu);
    Image pixels = exec_download_image(exec, &on_gpu);
    if (exec_wait(exec))
        caller->decode_error = distance(exec->host, file, &pixels);
    free((void *)file.data);

    WriteOptions options = {.jpeg_quality = 95, .jpeg_full_chroma = true, .fast_jpeg = true};
    EncodedFile encoded = {0};
    encode_images(exec, FORMAT_JPG, &options, &(Metadata){0}, &on_gpu, 1, &encoded);
    if (exec_is_live(exec))
        caller->encode_error = distance(exec->host, encoded.pieces[0], &pixels);
    free(encoded.heap);
}

static void *call(void *context) {
    Caller *caller = context;
    Report *report = &caller->report;
    Allocator host = {0}, device = {0};
    GpuStream *stream = gpu_select(0, report) ? gpu_stream_open(true, report) : NULL;
    if (stream &&
        allocator_open(&host, ALLOCATOR_STACK, &pageable_memory, ARENA_BYTES, MAX_ALIGNMENT,
                       report) &&
        allocator_open(&device, ALLOCATOR_STACK, &device_memory, ARENA_BYTES, MAX_ALIGNMENT,
                       report)) {
        Executor cpu = cpu_executor(BACKEND_PLAIN, &host, NULL, report);
        Executor gpu = gpu_executor(&device, stream, &cpu);
        decode_and_encode(caller, &gpu);
    }
    allocator_unwind(&device, 0), allocator_unwind(&host, 0);
    allocator_close(&device, report), allocator_close(&host, report);
    gpu_stream_close(stream);
    return NULL;
}

TEST(nvjpeg_agrees_with_libjpeg_and_a_bad_file_fails_alone) {
    if (!test_gpu() || !gpu_jpeg_start_decoder())
        test_skip("there is no GPU with nvJPEG and JPEG engines");
    static Caller callers[CALLERS];
    pthread_t threads[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        callers[i] = (Caller){.index = i, .is_spoilt = i % 11 == 10};
        CHECK_EQUAL(pthread_create(&threads[i], NULL, call, &callers[i]), 0);
    }
    for (size_t i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
    for (const Caller *caller = callers; caller < callers + CALLERS; caller++) {
        CHECK_THAT(caller->report.failure == (caller->is_spoilt ? FAILURE_DECLINED : FAILURE_NONE),
                   "file %zu: \"%s\"", caller->index, caller->report.cause);
        CHECK_THAT(caller->decode_error <= DECODE_TOLERANCE &&
                       caller->encode_error <= ENCODE_TOLERANCE,
                   "file %zu is off by %d decoded and %d encoded", caller->index,
                   caller->decode_error, caller->encode_error);
    }
}

static bool is_sound(Bytes file) {
    Report report = {0};
    JpegFile jpeg;
    Executor plain = {.backend = BACKEND_PLAIN}, best = {.backend = cpu_best_backend()};
    CHECK(jpeg_parse(file, &jpeg, &report));
    bool verdict = jpeg_scan_is_sound(&plain, file, &jpeg);
    CHECK_EQUAL(jpeg_scan_is_sound(&best, file, &jpeg), verdict);
    return verdict;
}

// Returns how many of the damaged copies libjpeg-turbo refused.
static size_t check_damaged_copies(Executor *host, Bytes file, const Image *image,
                                   uint64_t *random) {
    size_t refused = 0,
           start =
               (size_t)((uint8_t *)memmem(file.data, file.size, "\xff\xda", 2) - file.data) + 14;
    for (int round = 0; round < 6; round++) {
        uint8_t copy[1 << 19];
        CHECK(file.size <= sizeof copy);
        size_t place = start + random_below(random, file.size - start - 2);
        size_t gap = round % 2 ? 1 + random_below(random, file.size - 2 - place) : 0;
        memcpy(mempcpy(copy, file.data, place), file.data + place + gap, file.size - place - gap);
        copy[place] ^= gap ? 0 : (uint8_t)random_bits(random);
        Bytes damaged = {copy, file.size - gap};
        distance(host, damaged, image);
        CHECK(!is_sound(damaged) || !failed(host->report));
        refused += failed(host->report);
        *host->report = (Report){0};
    }
    return refused;
}

TEST(nvjpeg_gets_every_whole_file_and_none_that_libjpeg_refuses) {
    Report report = {0};
    Allocator allocator;
    CHECK(
        allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &report));
    Executor host = cpu_executor(BACKEND_PLAIN, &allocator, NULL, &report);
    uint64_t random = test_seed;
    size_t refused = 0;
    for (size_t kind = 0; kind < 60; kind++) {
        Shape shape = {9 + random_below(&random, 280), 9 + random_below(&random, 280),
                       kind % 4 ? 3 : 1, SAMPLE_U8};
        Image image = exec_alloc_image(&host, shape);
        // Noise fills blocks to their last coefficient, so that they need no code to end them.
        // White makes groups shorter than a byte.
        Content content = kind % 7 < 3   ? CONTENT_NOISE
                          : kind % 7 < 5 ? CONTENT_SMOOTH
                                         : CONTENT_WHITE;
        fill_content(&image, content, random, NULL);
        Bytes file = compress(&image, kind);
        CHECK_THAT(is_sound(file), "kind %zu", kind);
        refused += check_damaged_copies(&host, file, &image, &random);
        free((void *)file.data);
        exec_release(&host, 0);
    }
    CHECK(refused > 150);
}
