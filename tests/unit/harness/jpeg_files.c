#include "jpeg_files.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "codec/source.h"
#include "cpu/runtime.h"
#include "random.h"
#include "test.h"

void paint_waves(const Image *image, uint64_t random) {
    for (size_t y = 0; y < image->shape.height; y++)
        for (size_t i = 0; i < row_bytes(image->shape); i++) {
            size_t x = i / image->shape.channels, channel = i % image->shape.channels;
            int phase = (int)((x * (2 + 3 * channel) + y * (7 - 2 * channel)) % 400);
            image_row(image, y)[i] =
                (uint8_t)(abs(phase - 200) + (int)random_below(&random, 8) + 24);
        }
}

static void paint_stripes(const Image *image, size_t stripe_width) {
    for (size_t y = 0; y < image->shape.height; y++)
        for (size_t i = 0; i < row_bytes(image->shape); i++)
            image_row(image, y)[i] = i / image->shape.channels / stripe_width % 2 ? 250 : 255;
}

// Noise at full quality fills blocks to their last coefficient, so that no code ends them and wrong
// guesses last long. White repeats a few bits, so that they last for ever.
Recipe any_recipe(size_t kind, size_t most_side, uint64_t *random) {
    static const Content contents[] = {CONTENT_ANY, CONTENT_NOISE, CONTENT_WHITE, CONTENT_EXTREMES,
                                       CONTENT_SMOOTH};
    static const int qualities[] = {100, 90, 75, 20};
    static const unsigned intervals[] = {0, 0, 0, 1, 7, 300};
    return (Recipe){32 + random_below(random, most_side - 31),
                    32 + random_below(random, most_side - 31),
                    kind % SAMPLINGS,
                    contents[kind % COUNT_OF(contents)],
                    qualities[random_below(random, COUNT_OF(qualities))],
                    intervals[random_below(random, COUNT_OF(intervals))],
                    kind % 3 == 0,
                    kind % 8 == 0,
                    0};
}

static Bytes compress(const Image *image, Recipe recipe) {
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
    bool is_2x2 = recipe.sampling == 3 || (recipe.sampling == 0 && recipe.is_grey_2x2);
    encoder.comp_info[0].h_samp_factor = is_2x2 || recipe.sampling == 2 ? 2 : 1;
    encoder.comp_info[0].v_samp_factor = is_2x2 ? 2 : 1;
    jpeg_set_quality(&encoder, recipe.quality, TRUE);
    encoder.optimize_coding = recipe.has_own_codes;
    encoder.restart_interval = recipe.restart_interval;
    jpeg_start_compress(&encoder, TRUE);
    for (size_t y = 0; y < image->shape.height; y++)
        jpeg_write_scanlines(&encoder, (JSAMPROW[]){image_row(image, y)}, 1);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    return (Bytes){bytes, size};
}

static Image heap_image(Shape shape) {
    return (Image){shape, malloc(packed_bytes(shape)), row_bytes(shape), MEMORY_PAGEABLE};
}

Bytes cook_jpeg(Recipe recipe, uint64_t seed) {
    Image image =
        heap_image((Shape){recipe.width, recipe.height, recipe.sampling ? 3 : 1, SAMPLE_U8});
    if (recipe.stripe_width)
        paint_stripes(&image, recipe.stripe_width);
    else if (recipe.content == CONTENT_ANY)
        paint_waves(&image, seed);
    else
        fill_content(&image, recipe.content, seed, NULL);
    Bytes file = compress(&image, recipe);
    free(image.data);
    return file;
}

static uint8_t *after_marker(uint8_t *file, size_t size, const char *marker) {
    return (uint8_t *)memmem(file, size, marker, 2) + 2;
}

size_t damage_jpeg(uint8_t *file, size_t size, Damage how, uint64_t *random) {
    uint8_t *frame = after_marker(file, size, "\xff\xc0");
    size_t codes = (size_t)(after_marker(file, size, "\xff\xda") - file) + 12;
    size_t place = codes + random_below(random, size - codes - 2);
    size_t gap = how == CUT_IN_CODES ? 1 + random_below(random, size - 2 - place) : 0;
    uint8_t bit = (uint8_t)(1 << random_below(random, 8));
    memmove(file + place, file + place + gap, size - place - gap);
    if (how == FLIP_IN_CODES)
        file[place] ^= bit;
    if (how == FLIP_IN_HEADERS)
        frame[8 + random_below(random, (size_t)(file + codes - frame) - 8)] ^= bit;
    if (how == HUGE_QUANTIZERS)
        memset(after_marker(file, size, "\xff\xdb") + 3, (uint8_t)random_bits(random), DCTSIZE2);
    if (how == ROWS_TO_SPARE)
        frame[4] = 32; // the height
    if (how == LONGER_RUN) {
        // The second table is of AC codes. Some blocks then end beyond their last coefficient.
        uint8_t *table = after_marker(file, size, "\xff\xc4");
        after_marker(table, size - (size_t)(table - file), "\xff\xc4")[3 + 16] ^= 0x10;
    }
    return size - gap;
}

int distance_from_libjpeg(Bytes file, const Image *image, Report *report) {
    const ReadOptions options = {.max_pixels = SIZE_MAX};
    Source source;
    if (!source_open(&source, file, &options, report) || !same_shape(source.shape, image->shape))
        return UINT8_MAX;
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, report);
    // The plain back end has no decoder of its own.
    Executor plain = cpu_executor(BACKEND_PLAIN, &allocator, NULL, report);
    Image decoded = exec_alloc_image(&plain, source.shape);
    source_decode(&plain, &source, &decoded);
    int greatest = 0;
    for (size_t y = 0; y < source.shape.height && exec_is_live(&plain); y++)
        for (size_t i = 0; i < row_bytes(source.shape); i++) {
            int difference = abs(image_row(&decoded, y)[i] - image_row(image, y)[i]);
            greatest = difference > greatest ? difference : greatest;
        }
    exec_release(&plain, 0);
    return greatest;
}
