// Which cases a differential test tries.
#include "differential.h"

enum {
    LONG_SIDE = 3000000, // more than 65535 blocks of 32 rows
    FORMAT_COUNT = SAMPLE_TYPE_COUNT * MAX_CHANNELS,
    QUICK_FORMATS = 4, // seeded ones for each variant, beside the common ones
};

// The pixel formats that kernels specialise.
static const Shape common_formats[] = {
    {0, 0, 1, SAMPLE_U8},  {0, 0, 3, SAMPLE_U8},  {0, 0, 4, SAMPLE_U8},
    {0, 0, 1, SAMPLE_U16}, {0, 0, 3, SAMPLE_U16}, {0, 0, 1, SAMPLE_F32},
};

typedef struct {
    const Differential *test;
    size_t variants;
    size_t tiles[COUNT_OF(((Differential *)0)->tile_sides) + 2], tile_count;
    uint64_t random;
} Cases;

static bool takes(const Cases *cases, SampleType type) {
    return !cases->test->types || cases->test->types & TYPE_BIT(type);
}

// `format`, or the same channels in the next type that the test takes.
static void run_case(const Cases *cases, Shape format, size_t width, size_t height,
                     size_t variant) {
    while (!takes(cases, format.type))
        format.type = (format.type + 1) % SAMPLE_TYPE_COUNT;
    size_t least = max_size(cases->test->least_side, 1);
    differential_case(cases->test, resized(format, max_size(width, least), max_size(height, least)),
                      variant % cases->variants);
}

static Shape nth_format(size_t index) {
    return (Shape){0, 0, index % MAX_CHANNELS + 1, (SampleType)(index / MAX_CHANNELS)};
}

static size_t any_below(Cases *cases, size_t limit) {
    return random_below(&cases->random, limit);
}

// One side lies within 1 of one or two tiles; the other is short where tiles are long.
static void run_seeded_size(Cases *cases, Shape format, size_t variant) {
    size_t tile = cases->tiles[any_below(cases, cases->tile_count)];
    size_t side = tile * (1 + any_below(cases, 2)) + any_below(cases, 3) - 1;
    size_t most_pixels = test_is_quick ? 6000 : 16000;
    size_t other = 1 + any_below(cases, min_size(most_pixels / max_size(side, 1) + 2, 140));
    if (any_below(cases, 3))
        run_case(cases, format, side, other, variant);
    else
        run_case(cases, format, other, side, variant);
}

static void run_formats(Cases *cases, size_t variant) {
    size_t rounds = test_is_quick ? 1 : cases->test->rounds ? cases->test->rounds : 2;
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < COUNT_OF(common_formats); i++)
            run_seeded_size(cases, common_formats[i], variant);
        for (size_t i = 0; i < (test_is_quick ? QUICK_FORMATS : FORMAT_COUNT); i++) {
            Shape format = nth_format(test_is_quick ? any_below(cases, FORMAT_COUNT) : i);
            if (test_is_quick || takes(cases, format.type))
                run_seeded_size(cases, format, variant);
        }
    }
}

static void run_thin_shapes(Cases *cases, size_t variant) {
    size_t length = 2 + any_below(cases, test_is_quick ? 300 : 3000);
    run_case(cases, nth_format(any_below(cases, FORMAT_COUNT)), 1, 1, variant);
    run_case(cases, nth_format(any_below(cases, FORMAT_COUNT)), 1, length, variant);
    run_case(cases, nth_format(any_below(cases, FORMAT_COUNT)), length, 1, variant);
}

static void run_tile_edges(Cases *cases, size_t tile) {
    size_t height = min_size(tile, 256);
    for (size_t step = 0; step < 3; step++)
        for (size_t i = 0; i < COUNT_OF(common_formats); i++)
            if (!test_is_quick || i == step)
                run_case(cases, common_formats[i], tile + step - 1, height + (step + i) % 3 - 1,
                         any_below(cases, cases->variants));
}

void differential(const Differential *test) {
    Cases cases = {test, max_size(test->variants, 1), {16, 32}, 2, test_seed};
    for (size_t i = 0; i < COUNT_OF(test->tile_sides) && test->tile_sides[i]; i++)
        cases.tiles[cases.tile_count++] = test->tile_sides[i];

    for (size_t variant = 0; variant < cases.variants; variant++) {
        run_thin_shapes(&cases, variant);
        run_formats(&cases, variant);
    }
    for (size_t i = 0; i < cases.tile_count; i++)
        run_tile_edges(&cases, cases.tiles[i]);
    if (test_is_quick)
        return;
    for (size_t i = 0; i < max_size(cases.variants, COUNT_OF(common_formats)); i++) {
        Shape format = common_formats[i % COUNT_OF(common_formats)];
        size_t height = 1200 / pixel_bytes(format) + any_below(&cases, 64);
        run_case(&cases, format, 1000 + any_below(&cases, 200), height, i);
    }
    if (test->skips_long_shapes)
        return;
    run_case(&cases, common_formats[0], 3, LONG_SIDE, 0);
    run_case(&cases, common_formats[0], LONG_SIDE, 3, 0);
}
