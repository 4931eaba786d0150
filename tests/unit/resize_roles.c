// Resizing images with no-data, a mask, alpha in any band or many bands.
#include <stdlib.h>

#include "harness/gapped.h"
#include "harness/plain_rig.h"
#include "harness/resizing.h"
#include "kernels/planes.h"

enum {
    FILTERS = RESIZE_BY_NEAREST + 1,
};

static Shape any_size(uint64_t *random, Shape shape) {
    size_t most = random_below(random, 3) ? 1 : 2;
    size_t width = 1 + random_below(random, most * shape.width);
    return resized(shape, width, 1 + random_below(random, most * shape.height));
}

// Only the reference takes the image whole.
static void resize_any(Trial *trial) {
    Shape shape = trial->shape;
    Meaning meaning = any_meaning(&trial->random, shape, trial->variant / FILTERS);
    ResizeRule rule = {.filter = (ResizeFilter)(trial->variant % FILTERS),
                       .srgb = random_below(&trial->random, 5) == 0,
                       .nodata = meaning.nodata,
                       .roles = meaning.roles};
    size_t rows = 1 + random_below(&trial->random, shape.height);
    Image source = trial_gapped_input(trial, shape, meaning);
    Image target = trial_output(trial, any_size(&trial->random, shape));
    resize_in_strips(trial->exec, &rule, &source, trial->is_reference ? shape.height : rows,
                     &target);
}

static Shape any_small_shape(uint64_t *random) {
    size_t width = 1 + random_below(random, 90), height = 1 + random_below(random, 30),
           channels = 1 + random_below(random, 6);
    return (Shape){.width = width,
                   .height = height,
                   .channels = channels,
                   .type = (SampleType)random_below(random, SAMPLE_TYPE_COUNT)};
}

TEST(resize_roles_match_plain_c) {
    Differential test = {.body = resize_any, .variants = (size_t)FILTERS * MEANING_KINDS};
    uint64_t random = test_seed;
    for (size_t i = 0; i < test.variants * (test_is_quick ? 1 : 16); i++)
        differential_case(&test, any_small_shape(&random), i % test.variants);
    differential_wide(&test);
}

// The caller frees the result's data.
static Image resized_plainly(ResizeRule rule, const Image *source, size_t rows, Shape shape) {
    PlainRig rig;
    Image target = host_image(shape);
    resize_in_strips(plain_rig_open(&rig), &rule, source, rows, &target);
    plain_rig_close(&rig);
    return target;
}

TEST(resize_is_invalid_exactly_where_the_nearest_sample_is) {
    uint64_t random = test_seed;
    for (size_t i = 0; i < 400; i++) {
        Shape from = any_small_shape(&random), to = any_size(&random, from);
        Meaning meaning = any_meaning(&random, from, i % MEANING_KINDS);
        SkippedSample skipped = samples_to_skip(meaning.nodata, meaning.roles, from);
        Image source = host_image(from);
        fill_gapped(&source, CONTENT_ANY, meaning, i);
        Image nearest =
            resized_plainly((ResizeRule){.filter = RESIZE_BY_NEAREST}, &source, from.height, to);
        ResizeRule rule = {.filter = (ResizeFilter)random_below(&random, RESIZE_BY_NEAREST),
                           .nodata = meaning.nodata,
                           .roles = meaning.roles};
        Image blended = resized_plainly(rule, &source, from.height, to);
        for (size_t at = 0, bytes = sample_bytes(to.type); at < packed_bytes(to);
             at += pixel_bytes(to)) {
            for (size_t c = 0; c < to.channels; c++)
                CHECK_EQUAL(is_skipped(skipped, to.type, blended.data + at, c),
                            is_skipped(skipped, to.type, nearest.data + at, c));
            if (skipped.mask)
                CHECK_EQUAL(load_bits(blended.data + at, skipped.mask, bytes),
                            load_bits(nearest.data + at, skipped.mask, bytes));
        }
        free(source.data);
        free(nearest.data);
        free(blended.data);
    }
}

// Halving bilinearly weighs four pixels by 1, 3, 3 and 1.
TEST(resize_weighs_only_valid_samples) {
    const float gaps[] = {-9999, NAN};
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        float gap = gaps[i], row[] = {gap, gap, gap, 7, 14, 14, 70, 70};
        Shape shape = {.width = COUNT_OF(row), .height = 1, .channels = 1, .type = SAMPLE_F32};
        Image source = packed_image(row, shape);
        ResizeRule rule = {.filter = RESIZE_BY_BILINEAR, .nodata = {.is_set = true, .value = gap}};
        Image target = resized_plainly(rule, &source, 1, resized(shape, 4, 1));
        const float expected[] = {gap, (3 * 7 + 14) / 4.0f, (7 + 6 * 14 + 70) / 8.0f,
                                  (14 + 6 * 70) / 7.0f};
        for (size_t x = 0; x < COUNT_OF(expected); x++)
            CHECK_EQUAL(load_bits(target.data, x, sizeof gap), bits_of_f32(expected[x]));
        free(target.data);
    }
}

// Every other column is a gap, so every result lacks some taps.
TEST(resize_digs_no_pits_beside_gaps) {
    int16_t heights[40][40];
    uint64_t random = test_seed;
    for (size_t y = 0; y < 40; y++)
        for (size_t x = 0; x < 40; x++)
            heights[y][x] = (int16_t)(x % 2 || random_below(&random, 2) ? -9999
                                      : random_below(&random, 2)        ? 100
                                                                        : 900);
    Image source = packed_image(
        heights, (Shape){.width = 40, .height = 40, .channels = 1, .type = SAMPLE_S16});
    for (size_t side = 7; side < 100; side += 13) {
        Image target = resized_plainly((ResizeRule){.nodata = {.is_set = true, .value = -9999}},
                                       &source, 40, resized(source.shape, side, side));
        for (size_t i = 0; i < side * side; i++) {
            int64_t height = sign_extended(SAMPLE_S16, load_bits(target.data, i, 2));
            CHECK(height == -9999 || (height >= 100 && height <= 900));
        }
        free(target.data);
    }
}

static void check_same_and_free(Image one, Image other) {
    CHECK(memcmp(one.data, other.data, packed_bytes(one.shape)) == 0);
    free(one.data);
    free(other.data);
}

// This image is large enough for the resizer to take it in parts.
TEST(resize_without_gaps_ignores_the_nodata_value) {
    Image source =
        host_image((Shape){.width = 1100, .height = 400, .channels = 1, .type = SAMPLE_F32});
    fill_content(&source, CONTENT_NOISE, test_seed, NULL);
    Shape to = resized(source.shape, 1000, 150);
    check_same_and_free(
        resized_plainly((ResizeRule){.nodata = {.is_set = true, .value = -9999}}, &source, 400, to),
        resized_plainly((ResizeRule){0}, &source, 400, to));
    free(source.data);
}

TEST(resize_treats_bands_without_alpha_each_alone) {
    const SampleType types[] = {SAMPLE_U8, SAMPLE_U16};
    for (size_t i = 0; i < 2 * (size_t)FILTERS * 8; i++) {
        Image source = host_image(
            (Shape){.width = 31, .height = 17, .channels = 2 + i % 8, .type = types[i / 8 % 2]});
        fill_content(&source, CONTENT_NOISE, i, NULL);
        ResizeRule rule = {.filter = (ResizeFilter)(i / 16)};
        Shape to = resized(source.shape, 13, 20);
        Image by_bands = host_image(to);
        PlainRig rig;
        Executor *exec = plain_rig_open(&rig);
        for (size_t c = 0; c < to.channels; c++) {
            Image band = take_channels(exec, &source, c, 1),
                  made = exec_alloc_image(exec, with_channels(to, 1));
            resize_in_strips(exec, &rule, &band, 17, &made);
            copy_channels(exec, &made, 0, &by_bands, c, 1);
        }
        plain_rig_close(&rig);
        check_same_and_free(resized_plainly(rule, &source, 17, to), by_bands);
        free(source.data);
    }
}

TEST(resize_weighs_by_the_band_that_is_alpha) {
    uint8_t pixels[] = {200, 90, 40, 7, 0, 30, 0, 7};
    Image source =
        packed_image(pixels, (Shape){.width = 2, .height = 1, .channels = 4, .type = SAMPLE_U8});
    for (size_t i = 0; i < 2; i++) {
        ResizeRule rule = {
            .filter = RESIZE_BY_BOX, .nodata = {.is_set = i, .value = 1}, .roles.alpha = 1};
        Image target = resized_plainly(rule, &source, 1, resized(source.shape, 1, 1));
        CHECK(memcmp(target.data, (uint8_t[]){150, 60, 30, 7}, 4) == 0);
        free(target.data);
    }
}
