#include "gapped.h"

#include <stdlib.h>

Meaning any_meaning(uint64_t *random, Shape shape, size_t kind) {
    const double integers[] = {0, 2, 100, (double)integer_least(shape.type)};
    const double floats[] = {0, -0.0, 2, -9999, NAN, -INFINITY, -3.40282e38, 3.40282e38};
    double value = sample_is_float(shape.type) ? floats[random_below(random, COUNT_OF(floats))]
                                               : integers[random_below(random, COUNT_OF(integers))];
    Meaning meaning = {.nodata = {.is_set = kind & WITH_NODATA, .value = value},
                       .roles = {.colours = (Colours)random_below(random, 2),
                                 .has_mask = kind & WITH_MASK && shape.channels > 1}};
    size_t bands = band_count(shape, meaning.roles);
    if (kind & WITH_ALPHA && bands > 1)
        meaning.roles.alpha =
            random_below(random, 3) ? bands - 1 : 1 + random_below(random, bands - 1);
    return meaning;
}

// Patches of 40x6 pixels have no gaps, only gaps, a few or many. Each patch is the same for all
// bands.
static bool is_gap(uint64_t seed, size_t x, size_t y, uint64_t *random) {
    static const size_t sixteenths[] = {0, 0, 16, 1, 9};
    uint64_t patch = seed + x / 40 + (y / 6 << 32);
    return random_below(random, 16) < sixteenths[random_below(&patch, COUNT_OF(sixteenths))];
}

void fill_gapped(const Image *image, Content content, Meaning meaning, uint64_t seed) {
    Shape shape = image->shape;
    SkippedSample skipped = samples_to_skip(meaning.nodata, meaning.roles, shape);
    size_t bytes = sample_bytes(shape.type);
    uint64_t random = seed, full = full_range_bits(shape.type);
    fill_content(image, content, seed, NULL);
    for (size_t y = 0; y < shape.height; y++)
        for (size_t x = 0; x < shape.width; x++) {
            uint8_t *pixel = image_row(image, y) + x * pixel_bytes(shape);
            if (meaning.roles.alpha && is_gap(seed + 1000, x, y, &random))
                store_bits(pixel, meaning.roles.alpha, bytes, y / 12 % 2 ? 0 : full);
            for (size_t c = 0; skipped.has_value && c < shape.channels; c++)
                if (is_gap(seed, x, y, &random))
                    store_bits(pixel, c, bytes, skipped.bits);
            if (skipped.mask)
                store_bits(pixel, skipped.mask, bytes,
                           is_gap(seed + 2000, x, y, &random) ? 0 : full);
        }
}

Image host_image(Shape shape) {
    Image image = {
        .shape = shape, .data = calloc(packed_bytes(shape), 1), .pitch = row_bytes(shape)};
    CHECK(image.data);
    return image;
}

Image trial_gapped_input(Trial *trial, Shape shape, Meaning meaning) {
    Image host = host_image(shape);
    uint64_t seed = random_bits(&trial->random);
    if (exec_is_live(trial->exec))
        fill_gapped(&host, CONTENT_ANY, meaning, seed);
    Image input = trial_input_from(trial, &host);
    free(host.data);
    return input;
}

void differential_wide(const Differential *test) {
    static const Shape formats[] = {
        {.channels = 8, .type = SAMPLE_U16}, {.channels = 5, .type = SAMPLE_U8},
        {.channels = 8, .type = SAMPLE_U8},  {.channels = 21, .type = SAMPLE_U8},
        {.channels = 7, .type = SAMPLE_S16}, {.channels = 13, .type = SAMPLE_U16},
        {.channels = 6, .type = SAMPLE_F32}, {.channels = 5, .type = SAMPLE_S64},
        {.channels = 5, .type = SAMPLE_F64}, {.channels = MAX_BANDS + 1, .type = SAMPLE_U8}};
    uint64_t random = test_seed;
    for (size_t variant = 0; variant < max_size(test->variants, 1); variant++)
        for (size_t i = 0; i < COUNT_OF(formats); i++) {
            size_t width = 2 + random_below(&random, 1200 / formats[i].channels + 4);
            size_t height = 2 + random_below(&random, formats[i].channels > 100 ? 4 : 36);
            if (!test_is_quick || i == variant % COUNT_OF(formats))
                differential_case(test, resized(formats[i], width, height), variant);
        }
}
