// The CPU's own JPEG decoder, against libjpeg-turbo.
#ifdef HAVE_AVX2
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "codec/jpeg/read_avx2.h"
#include "cpu/runtime.h"
#include "harness/jpeg_files.h"
#include "harness/random.h"
#include "harness/test.h"

enum {
    GUARD = 0xa5,
};

// False if our decoder leaves the file alone. Otherwise libjpeg-turbo must give the same pixels.
static bool decodes(Bytes file, size_t kind) {
    if (cpu_best_backend() != BACKEND_AVX2)
        test_skip("there is no vector code");
    Report report = {0};
    JpegFile jpeg;
    if (!jpeg_parse(file, &jpeg, &report) || jpeg.width * jpeg.height == 0)
        return false;
    Shape shape = {jpeg.width, jpeg.height, jpeg.components, SAMPLE_U8};
    size_t pitch = row_bytes(shape) + 1;
    Image image = {shape, malloc(pitch * shape.height), pitch, MEMORY_PAGEABLE};
    memset(image.data, GUARD, pitch * shape.height);
    bool is_decoded = jpeg_read_avx2(file, &jpeg, &image), guards_stand = true;
    int off = is_decoded ? distance_from_libjpeg(file, &image, &report) : 0;
    for (size_t y = 0; y < shape.height; y++)
        guards_stand &= image_row(&image, y)[pitch - 1] == GUARD;
    free(image.data);
    CHECK_THAT(!failed(&report), "kind %zu: %s", kind, report.cause);
    CHECK_THAT(off == 0, "kind %zu is off by %d", kind, off);
    CHECK_THAT(guards_stand, "kind %zu overwrote what follows a row", kind);
    return is_decoded;
}

static bool decodes_and_frees(Bytes file, size_t kind) {
    bool is_decoded = decodes(file, kind);
    free((void *)file.data);
    return is_decoded;
}

TEST(jpeg_on_cpu_gives_the_pixels_of_libjpeg) {
    uint64_t random = test_seed;
    for (size_t kind = 0; kind < (test_is_quick ? 200 : 1000); kind++) {
        Recipe recipe = any_recipe(kind, kind < 60 ? 700 : 100, &random);
        CHECK_THAT(decodes_and_frees(cook_jpeg(recipe, random), kind), "kind %zu was declined",
                   kind);
    }
}

TEST(jpeg_on_cpu_takes_the_widest_and_the_tallest_file) {
    Recipe wide = {JPEG_MAX_DIMENSION, 33, 3, CONTENT_ANY, .quality = 75}, tall = wide;
    tall.width = wide.height, tall.height = wide.width;
    CHECK(decodes_and_frees(cook_jpeg(wide, test_seed), 0));
    CHECK(decodes_and_frees(cook_jpeg(tall, test_seed), 1));
}

TEST(jpeg_on_cpu_declines_what_libjpeg_refuses_or_reads_otherwise) {
    uint64_t random = test_seed;
    size_t trials = test_is_quick ? 600 : 6000, decoded = 0;
    for (size_t trial = 0; trial < trials; trial++) {
        Bytes file = cook_jpeg(any_recipe(trial / DAMAGE_KINDS, 64, &random), test_seed + trial);
        file.size = damage_jpeg((uint8_t *)file.data, file.size, trial % DAMAGE_KINDS, &random);
        decoded += decodes_and_frees(file, trial);
    }
    // Much damage leaves a valid file of other pixels.
    CHECK_THAT(decoded > trials / 8 && decoded < trials * 3 / 4, "%zu were decoded", decoded);
}

// Puts `count` of `byte` before the first `marker` in the scan.
static bool decodes_with_extra(const char *marker, uint8_t byte, size_t count) {
    Recipe recipe = {64, 48, 3, CONTENT_ANY, .quality = 90, .restart_interval = 5};
    Bytes file = cook_jpeg(recipe, test_seed);
    uint8_t *longer = realloc((void *)file.data, file.size + count);
    uint8_t *place = memmem(longer, file.size, marker, 2);
    memmove(place + count, place, (size_t)(longer + file.size - place));
    memset(place, byte, count);
    return decodes_and_frees((Bytes){longer, file.size + count}, count);
}

TEST(jpeg_on_cpu_skips_padding_but_no_other_spare_bytes) {
    for (size_t count = 1; count < 5000; count += count / 4 + 1) {
        CHECK(decodes_with_extra("\xff\xd9", 0, count));
        CHECK(decodes_with_extra("\xff\xd1", 0xff, count));
        CHECK(!decodes_with_extra("\xff\xd9", 0x55, count));
        CHECK(!decodes_with_extra("\xff\xd1", 0, count));
    }
}

typedef struct {
    JDIMENSION blocks_a_side;
    int quantizer;
    bool has_own_codes;
    void (*set_block)(JCOEF *block, size_t component, size_t x, size_t y, uint64_t *random);
} Spectrum;

// In 4:4:4, of coefficients that no picture need stand behind.
static Bytes file_of(Spectrum spectrum, uint64_t *random) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    j_common_ptr codec = (j_common_ptr)&encoder;
    JDIMENSION side = spectrum.blocks_a_side;
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &bytes, &size);
    encoder.image_width = encoder.image_height = DCTSIZE * side;
    encoder.input_components = 3;
    encoder.in_color_space = JCS_YCbCr;
    jpeg_set_defaults(&encoder);
    encoder.comp_info[0].h_samp_factor = encoder.comp_info[0].v_samp_factor = 1;
    encoder.optimize_coding = spectrum.has_own_codes;
    encoder.comp_info[2].ac_tbl_no = !spectrum.has_own_codes; // so that Cb and Cr may differ
    for (size_t i = 0; i < 2ul * DCTSIZE2; i++)
        encoder.quant_tbl_ptrs[i % 2]->quantval[i / 2] = (UINT16)spectrum.quantizer;
    jvirt_barray_ptr planes[3];
    for (size_t i = 0; i < 3; i++)
        planes[i] = encoder.mem->request_virt_barray(codec, JPOOL_IMAGE, TRUE, side, side, 1);
    jpeg_write_coefficients(&encoder, planes);
    for (size_t i = 0; i < 3; i++)
        for (JDIMENSION y = 0; y < side; y++) {
            JBLOCKROW row = *encoder.mem->access_virt_barray(codec, planes[i], y, 1, TRUE);
            for (size_t x = 0; x < side; x++)
                spectrum.set_block(row[x], i, x, y, random);
        }
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    return (Bytes){bytes, size};
}

static void set_flat_colour(JCOEF *block, size_t component, size_t x, size_t y, uint64_t *random) {
    block[0] = (JCOEF)((size_t[]){random_below(random, 256), x, y}[component] - CENTERJSAMPLE);
}

TEST(jpeg_on_cpu_converts_every_pair_of_cb_and_cr_as_libjpeg_does) {
    uint64_t random = test_seed;
    CHECK(decodes_and_frees(file_of((Spectrum){256, DCTSIZE, false, set_flat_colour}, &random), 0));
}

// Blocks that are empty, full or in between, of ones and with one value of any size.
static void set_any_runs(JCOEF *block, size_t component, size_t x, size_t y, uint64_t *random) {
    (void)component, (void)x, (void)y;
    size_t rarity = (size_t)1 << random_below(random, 8), range = 2ul << random_below(random, 10);
    for (size_t i = 0; i < DCTSIZE2; i++)
        block[i] = (JCOEF)(random_below(random, rarity) ? 0 : 2 * random_below(random, 2) - 1);
    block[random_below(random, 2) * random_below(random, DCTSIZE2)] =
        (JCOEF)(1 + random_below(random, range - 1) - range / 2);
}

TEST(jpeg_on_cpu_reads_any_runs_and_values) {
    uint64_t random = test_seed;
    for (size_t kind = 0; kind < 8; kind++) {
        Spectrum spectrum = {40 + (JDIMENSION)kind, 2, kind % 2, set_any_runs};
        CHECK_THAT(decodes_and_frees(file_of(spectrum, &random), kind), "kind %zu", kind);
    }
}

static void set_one_loud(JCOEF *block, size_t component, size_t x, size_t y, uint64_t *random) {
    for (size_t i = 0; component == 0 && x == 1 && y == 1 && i < 3; i++)
        block[random_below(random, 2) * random_below(random, DCTSIZE2) & (i ? 044 : 077)] =
            (JCOEF)(random_below(random, 1023) - 511);
}

TEST(jpeg_on_cpu_declines_values_that_overflow_in_libjpeg) {
    uint64_t random = test_seed;
    size_t trials = 2000, decoded = 0;
    for (size_t trial = 0; trial < trials; trial++) {
        Spectrum spectrum = {4, 1 + (int)trial % 24, false, set_one_loud};
        decoded += decodes_and_frees(file_of(spectrum, &random), trial);
    }
    CHECK_THAT(decoded > trials / 8 && decoded < trials * 3 / 4, "%zu were decoded", decoded);
}
#endif
