#include "harness/differential.h"

#include "ops/halving.h"

enum {
    MAX_TRIED_LEVELS = 7, // a full pass of four, and part of another
};

static const Reduction block_filters[] = {{.filter = FILTER_BOX},
                                          {.filter = FILTER_NEAREST},
                                          {.filter = FILTER_MIN},
                                          {.filter = FILTER_MAX},
                                          {.filter = FILTER_MODE}};

static const Reduction blends[] = {{FILTER_AREA, true, true},
                                   {FILTER_AREA, false, false},
                                   {FILTER_BOX, true, false},
                                   {FILTER_BOX, false, true}};

static void reduce(Trial *trial) {
    Reduction reduction = ((const Reduction *)trial->context)[trial->variant];
    Image levels[MAX_TRIED_LEVELS] = {trial_input(trial, trial->shape, CONTENT_ANY)};
    size_t count = 1, wanted = 2 + random_below(&trial->random, MAX_TRIED_LEVELS - 1);
    for (; count < wanted && can_halve(levels[count - 1].shape, reduction.filter); count++)
        levels[count] = trial_output(trial, halved(levels[count - 1].shape));
    size_t alpha = has_extra_channel(trial->shape) ? trial->shape.channels - 1 : 0;
    make_levels(trial->exec, levels, count,
                &(HalvingRule){.reduction = reduction, .roles.alpha = alpha});
}

static const Differential by_blocks = {.body = reduce,
                                       .context = block_filters,
                                       .variants = COUNT_OF(block_filters),
                                       .tile_sides = {64, 128, 256, 512, 1024}};

static const Differential by_blending = {
    .body = reduce, .context = blends, .variants = COUNT_OF(blends), .tile_sides = {8, 64}};

TEST(pyramid_block_filters) {
    differential(&by_blocks);
}

TEST(pyramid_blends) {
    differential(&by_blending);
}

TEST(pyramid_box_spans_tiles_in_every_format) {
    for (SampleType type = 0; type <= SAMPLE_F64; type++)
        for (size_t channels = 1; channels <= MAX_CHANNELS; channels++) {
            size_t width = 2200 / channels / sample_bytes(type) + 1;
            differential_case(&by_blocks, (Shape){width, 35, channels, type}, 0);
        }
}

// Enough pixels that some estimates fall too near a rounding limit.
TEST(pyramid_blends_of_many_bytes) {
    size_t scale = test_is_quick ? 1 : 4;
    for (size_t variant = 0; variant < COUNT_OF(blends); variant++)
        for (size_t channels = 1; channels <= MAX_CHANNELS; channels++)
            for (size_t odd = 0; odd < (test_is_quick ? 2 : 4); odd++) {
                Shape shape = {96 * scale + odd % 2, 40 * scale + odd / 2, channels, SAMPLE_U8};
                differential_case(&by_blending, shape, variant);
            }
}

static void resample(Trial *trial) {
    Shape upper = trial->shape;
    size_t width = upper.width - random_below(&trial->random, divide_up(upper.width, 2));
    size_t height = upper.height - random_below(&trial->random, upper.height);
    const double shares[] = {1, 0.3, 0};
    Resampling job = {.upper_share = shares[trial->variant % 3],
                      .takes_nearest = trial->variant == 3,
                      .alpha_weighted = trial->variant > 3 && has_extra_channel(upper),
                      .curve = trial->variant == 4 ? srgb_curve(upper.type) : NULL};
    job.upper = trial_input(trial, upper, CONTENT_ANY);
    job.lower = trial_input(trial, halved(upper), CONTENT_ANY);
    job.target = trial_output(trial, resized(upper, width, height));
    KERNELS(trial->exec, pyramid)->resample(trial->exec, &job);
}

static const Differential by_resampling = {.body = resample, .variants = 6, .rounds = 1};

TEST(pyramid_resampling) {
    differential(&by_resampling);
}

TEST(pyramid_curves_invert_and_fit_their_tables) {
    const SampleType types[] = {SAMPLE_U8, SAMPLE_U16};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        Curve curve = srgb_curve(types[i]);
        size_t codes = curve_codes(types[i]);
        CHECK_EQUAL(curve[codes - 1] >> curve_bucket_bits(types[i]), curve_buckets(types[i]) - 1);
        CHECK(curve[codes - 1] < codes << LIGHT_BITS_ABOVE_CODE);
        for (size_t code = 0; code < codes; code++)
            CHECK_EQUAL(code_of_light(curve, types[i], curve[code]), code);
    }
}

// Kernels for u8 look at one limit a bucket, also for an estimate that reaches just past its end.
TEST(pyramid_byte_buckets_hold_one_limit) {
    Curve limits = srgb_curve(SAMPLE_U8) + 256;
    for (size_t code = 0; code < 254; code++)
        CHECK((limits[code + 1] - 16) >> LIGHT_FRACTION_BITS > (limits[code] - 1) >>
              LIGHT_FRACTION_BITS);
}

HUGE_TEST(pyramid_box_above_4_gib) {
    differential_case(&by_blocks, huge_shape(SAMPLE_U8, 3), 0);
}

HUGE_TEST(pyramid_mode_above_4_gib) {
    differential_case(&by_blocks, huge_shape(SAMPLE_U64, 2), 4);
}

HUGE_TEST(pyramid_mipmap_above_4_gib) {
    differential_case(&by_blending, huge_shape(SAMPLE_U8, 4), 0);
}

HUGE_TEST(pyramid_area_above_4_gib) {
    differential_case(&by_blending, huge_shape(SAMPLE_F64, 4), 0);
}

HUGE_TEST(pyramid_resampling_above_4_gib) {
    differential_case(&by_resampling, huge_shape(SAMPLE_F64, 4), 1);
}

TEST(pyramid_areas_of_large_weights) {
    static const Shape formats[] = {{0, 0, 1, SAMPLE_U8},  {0, 0, 3, SAMPLE_U8},
                                    {0, 0, 4, SAMPLE_U8},  {0, 0, 1, SAMPLE_U16},
                                    {0, 0, 3, SAMPLE_U16}, {0, 0, 1, SAMPLE_F32}};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (size_t odd = 1; odd < 4; odd++) {
            size_t width = test_is_quick ? 700 : 65534, height = test_is_quick ? 40 : 100;
            differential_case(&by_blending, resized(formats[i], width + odd % 2, height + odd / 2),
                              1);
        }
}
