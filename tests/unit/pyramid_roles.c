// Levels of images with no-data, a mask, alpha in any band or many bands.
#include "harness/gapped.h"
#include "harness/plain_rig.h"
#include "ops/halving.h"

enum {
    FILTERS = FILTER_MODE + 1,
    MAX_TRIED_LEVELS = 6,
};

static void halve_by(Trial *trial, HalvingRule rule) {
    Image levels[MAX_TRIED_LEVELS] = {trial_gapped_input(
        trial, trial->shape, (Meaning){.nodata = rule.nodata, .roles = rule.roles})};
    size_t count = 1, wanted = 2 + random_below(&trial->random, MAX_TRIED_LEVELS - 1);
    for (Shape shape = trial->shape; count < wanted && can_halve(shape, rule.reduction.filter);
         count++) {
        shape = rule.rounds_up ? halved_up(shape) : halved(shape);
        levels[count] = trial_output(trial, shape);
    }
    make_levels(trial->exec, levels, count, &rule);
}

static void halve_any(Trial *trial) {
    Filter filter = (Filter)(trial->variant % FILTERS);
    Meaning meaning = any_meaning(&trial->random, trial->shape, trial->variant / FILTERS);
    halve_by(trial, (HalvingRule){.reduction = {.filter = filter,
                                                .srgb = random_below(&trial->random, 5) == 0,
                                                .alpha_weighted = true},
                                  .rounds_up =
                                      filter != FILTER_AREA && random_below(&trial->random, 4) == 0,
                                  .nodata = meaning.nodata,
                                  .roles = meaning.roles});
}

TEST(pyramid_roles_match_plain_c) {
    Differential test = {.body = halve_any, .variants = (size_t)FILTERS * MEANING_KINDS};
    uint64_t random = test_seed;
    for (size_t variant = 0; variant < test.variants; variant++)
        for (size_t format = 0; format < (size_t)SAMPLE_TYPE_COUNT * MAX_CHANNELS; format++) {
            Shape shape = {.width = 1 + random_below(&random, 150),
                           .height = 1 + random_below(&random, 20),
                           .channels = format % MAX_CHANNELS + 1,
                           .type = (SampleType)(format / MAX_CHANNELS)};
            if (!test_is_quick || random_below(&random, 10) == 0)
                differential_case(&test, shape, variant);
        }
    differential_wide(&test);
}

// These are the cases that have vector and GPU kernels of their own.
static void halve_by_box(Trial *trial) {
    Meaning meaning = any_meaning(&trial->random, trial->shape, (size_t)1 << trial->variant);
    halve_by(trial, (HalvingRule){.reduction.alpha_weighted = true,
                                  .nodata = meaning.nodata,
                                  .roles = meaning.roles});
}

TEST(pyramid_roles_of_the_box_match_plain_c) {
    Differential test = {.body = halve_by_box,
                         .variants = 3,
                         .tile_sides = {256, 512},
                         .skips_long_shapes = true,
                         .types = TYPE_BIT(SAMPLE_U8) | TYPE_BIT(SAMPLE_S8) | TYPE_BIT(SAMPLE_U16) |
                                  TYPE_BIT(SAMPLE_S16) | TYPE_BIT(SAMPLE_F32)};
    differential(&test);
    differential_wide(&test);
    // This has enough pixels to meet every total of four alphas, and quotients that nearly tie.
    for (size_t i = 0; i < (test_is_quick ? 1 : 8); i++)
        differential_case(
            &test, (Shape){.width = 600 + i, .height = 200, .channels = 4, .type = SAMPLE_U8}, 1);
}

// `block` holds four pixels of u8, in reading order.
static void check_block(HalvingRule rule, size_t channels, uint8_t *block,
                        const uint8_t *expected) {
    uint8_t made[8];
    Shape shape = {.width = 2, .height = 2, .channels = channels, .type = SAMPLE_U8};
    PlainRig rig;
    make_levels(plain_rig_open(&rig),
                (Image[]){packed_image(block, shape), packed_image(made, halved(shape))}, 2, &rule);
    plain_rig_close(&rig);
    for (size_t c = 0; c < channels; c++)
        CHECK_EQUAL(made[c], expected[c]);
}

#define BYTES(...) ((uint8_t[]){__VA_ARGS__})

TEST(pyramid_leaves_out_masked_pixels) {
    HalvingRule rule = {.roles.has_mask = true};
    uint8_t *block = BYTES(200, 0, 9, 255, 1, 0, 4, 255);
    const uint8_t results[] = {[FILTER_BOX] = 7, [FILTER_AREA] = 7, [FILTER_NEAREST] = 9,
                               [FILTER_MIN] = 4, [FILTER_MAX] = 9,  [FILTER_MODE] = 9};
    for (size_t filter = 0; filter < FILTERS; filter++) {
        rule.reduction.filter = (Filter)filter;
        check_block(rule, 2, block, BYTES(results[filter], 255));
        check_block(rule, 2, BYTES(5, 0, 6, 0, 7, 0, 8, 0), BYTES(5, 0));
    }
}

TEST(pyramid_never_unmasks_a_sample_as_valid) {
    HalvingRule rule = {.nodata = {.is_set = true, .value = 3}, .roles.has_mask = true};
    check_block(rule, 2, BYTES(200, 0, 3, 255, 3, 255, 3, 255), BYTES(3, 255));
}

TEST(pyramid_mean_of_valid_samples_is_valid) {
    HalvingRule rule = {.nodata = {.is_set = true, .value = 100}};
    check_block(rule, 1, BYTES(99, 101, 99, 101), BYTES(101));
    check_block(rule, 1, BYTES(4, 100, 100, 8), BYTES(6));
    check_block(rule, 1, BYTES(100, 100, 100, 100), BYTES(100));
}

TEST(pyramid_weighs_by_the_band_that_is_alpha) {
    uint8_t *block = BYTES(80, 255, 8, 40, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    HalvingRule rule = {.reduction.alpha_weighted = true};
    check_block(rule, 4, block, BYTES(20, 64, 2, 10));
    rule.roles.alpha = 1;
    check_block(rule, 4, block, BYTES(80, 64, 8, 40));
}

// Half of white's light has the code 188.
TEST(pyramid_mixes_light_only_in_colours) {
    uint8_t block[20] = {0};
    memset(block, 255, sizeof block / 2);
    HalvingRule rule = {.reduction.srgb = true, .roles.colours = COLOURS_RGB};
    check_block(rule, 5, block, BYTES(188, 188, 188, 128, 128));
    rule.roles.colours = COLOURS_GREY;
    check_block(rule, 5, block, BYTES(188, 128, 128, 128, 128));
}

TEST(pyramid_picks_whole_pixels) {
    uint8_t *block = BYTES(0, 0, 0, 0, 0, 1, 0, 1, 1, 7, 1, 0, 1, 1, 8, 1, 0, 1, 1, 8);
    HalvingRule rule = {.reduction.filter = FILTER_MODE};
    check_block(rule, 5, block, BYTES(1, 0, 1, 1, 8));
    rule.nodata.is_set = true;
    check_block(rule, 5, block, BYTES(1, 0, 1, 1, 8));
    rule.reduction.filter = FILTER_NEAREST;
    check_block(rule, 5, block, BYTES(1, 0, 1, 1, 7));
}
