#include "core/kernels/transpose.h"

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

HUGE_TEST(transpose_above_4_gib) {
    differential_case(&orientations, huge_shape(SAMPLE_U8, 1), ORIENT_TRANSVERSE);
    differential_case(&orientations, huge_shape(SAMPLE_U8, 3), ORIENT_ROT180);
    differential_case(&orientations, huge_shape(SAMPLE_F32, 1), ORIENT_FLIP_V);
}
