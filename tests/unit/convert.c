#include "harness/differential.h"
#include "kernels/rechannel.h"
#include "ops/conversion.h"
#include "ops/conversion_plan.h"

static Conversion seeded_conversion(Trial *trial, SampleType to) {
    static const double scales[] = {0.5, -1.5, 1.0 / 257, 255, 0.001, 3e9, 1e300};
    static const double offsets[] = {0, 0.5, -128, 32767.5};
    SampleType from = trial->shape.type;
    size_t kind = random_below(&trial->random, 3);
    double scale = scales[random_below(&trial->random, COUNT_OF(scales))];
    double offset = offsets[random_below(&trial->random, COUNT_OF(offsets))];
    return kind == 0   ? plan_cast(from, to)
           : kind == 1 ? plan_rescale(from, to)
                       : plan_scale(from, to, scale, offset);
}

// The variant is the target's type.
static void convert_body(Trial *trial) {
    Executor *exec = trial->exec;
    Shape to = trial->shape;
    to.type = (SampleType)trial->variant;
    Image source = trial_input(trial, trial->shape, CONTENT_ANY), target = trial_output(trial, to);
    Conversion conversion = seeded_conversion(trial, to.type);
    uint64_t *clamped = exec_alloc(exec, sizeof *clamped);
    exec_set_bytes(exec, clamped, 0, sizeof *clamped);
    KERNELS(exec, convert)->convert(exec, &source, &target, &conversion, clamped);
    trial_result_bytes(trial, clamped, sizeof *clamped);
}

static void normalize_body(Trial *trial) {
    Image source = trial_input(trial, trial->shape, CONTENT_ANY);
    Image result = normalize_image(trial->exec, &source, (SampleType)trial->variant);
    trial_result(trial, &result);
}

static void extremes_body(Trial *trial) {
    Executor *exec = trial->exec;
    Image image = trial_input(trial, trial->shape, CONTENT_ANY);
    Extremes *extremes = exec_alloc(exec, sizeof *extremes);
    exec_set_bytes(exec, extremes, 0, sizeof *extremes);
    KERNELS(exec, extremes)->find(exec, &image, extremes);
    trial_result_bytes(trial, extremes, sizeof *extremes);
}

// The variant picks one of the three other channel counts.
static void rechannel_body(Trial *trial) {
    Shape to = trial->shape;
    to.channels = (to.channels + trial->variant) % MAX_CHANNELS + 1;
    Image source = trial_input(trial, trial->shape, CONTENT_ANY), target = trial_output(trial, to);
    KERNELS(trial->exec, rechannel)->rechannel(trial->exec, &source, &target);
}

static const Differential converting = {convert_body, .variants = SAMPLE_TYPE_COUNT,
                                        .tile_sides = {1024}};
static const Differential normalizing = {normalize_body, .variants = SAMPLE_TYPE_COUNT, .rounds = 1,
                                         .skips_long_shapes = true};
static const Differential searching = {extremes_body, .variants = 1, .tile_sides = {1024},
                                       .rounds = 8};
static const Differential rechanneling = {rechannel_body, .variants = MAX_CHANNELS - 1,
                                          .tile_sides = {64}, .rounds = 4};

TEST(convert_matches_plain_c) {
    differential(&converting);
}

TEST(convert_normalize_matches_plain_c) {
    differential(&normalizing);
}

TEST(convert_extremes_match_plain_c) {
    differential(&searching);
}

TEST(convert_channels_match_plain_c) {
    differential(&rechanneling);
}

TEST(convert_streams_large_images) {
    if (test_is_quick)
        test_skip("large");
    differential_case(&converting, (Shape){3001, 2900, 1, SAMPLE_U8}, SAMPLE_F32);
    differential_case(&converting, (Shape){2001, 2200, 1, SAMPLE_U8}, SAMPLE_F64);
    differential_case(&rechanneling, (Shape){1501, 1500, 3, SAMPLE_F32}, 0);
}

HUGE_TEST(convert_above_4_gib) {
    differential_case(&converting, huge_shape(SAMPLE_U8, 1), SAMPLE_S8);
    differential_case(&converting, huge_shape(SAMPLE_F64, 1), SAMPLE_S32);
    differential_case(&searching, huge_shape(SAMPLE_U32, 1), 0);
    differential_case(&rechanneling, huge_shape(SAMPLE_U8, 3), 0);
    differential_case(&rechanneling, huge_shape(SAMPLE_U8, 3), 1);
}
