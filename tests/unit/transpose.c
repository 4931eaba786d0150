#include "kernels/transpose.h"

#include "harness/differential.h"

static void orient_once(Trial *trial) {
    Orientation orientation = (Orientation)trial->variant;
    Image source = trial_input(trial, trial->shape, CONTENT_NOISE);
    Image target = trial_output(trial, oriented(trial->shape, orientation));
    KERNELS(trial->exec, transpose)->orient(trial->exec, &source, &target, orientation);
}

// Kernels see only the size of a pixel, so one type of each width covers them.
static const Differential orientations = {
    .body = orient_once,
    .variants = ORIENT_ROT270 + 1,
    .tile_sides = {64, 128, 256, 512},
    .types =
        TYPE_BIT(SAMPLE_U8) | TYPE_BIT(SAMPLE_S16) | TYPE_BIT(SAMPLE_F32) | TYPE_BIT(SAMPLE_U64),
    .keeps_nan_payloads = true,
};

TEST(transpose_matches_plain_c) {
    differential(&orientations);
}

// Inner, edge and corner tiles of every pixel size, in each layout that the harness deals.
TEST(transpose_spans_several_tiles_each_way) {
    for (SampleType type = SAMPLE_U8; type <= SAMPLE_U64; type += 2)
        for (size_t channels = 1; channels <= MAX_CHANNELS; channels++)
            for (size_t round = 0; round < (test_is_quick ? 1 : 4); round++) {
                Shape shape = {0, 0, channels, type};
                size_t side = 256 / pixel_bytes(shape) + 64;
                shape = resized(shape, side + 3 * round + 1, side + 5 * round + 3);
                differential_case(&orientations, shape, ORIENT_TRANSPOSE + round);
                differential_case(&orientations, resized(shape, 1100 + round, 11), ORIENT_ROT180);
            }
}

// Above 4 and 12 MiB, the vector code changes how it loads and stores.
TEST(transpose_of_images_larger_than_the_cache) {
    if (test_is_quick)
        test_skip("too large for --quick");
    const Orientation moves[] = {ORIENT_ROT90, ORIENT_ROT270, ORIENT_FLIP_H, ORIENT_FLIP_V};
    const Shape shapes[] = {
        {2501, 2003, 1, SAMPLE_U8},
        {2269, 1901, 3, SAMPLE_U8},
        {1777, 1801, 1, SAMPLE_F32},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        for (size_t move = 0; move < COUNT_OF(moves); move++)
            differential_case(&orientations, shapes[i], moves[move]);
}

HUGE_TEST(transpose_above_4_gib) {
    differential_case(&orientations, huge_shape(SAMPLE_U8, 1), ORIENT_TRANSVERSE);
    differential_case(&orientations, huge_shape(SAMPLE_U8, 3), ORIENT_ROT180);
    differential_case(&orientations, huge_shape(SAMPLE_F32, 1), ORIENT_FLIP_V);
}
