#include "kernels/fill.h"
#include "harness/differential.h"

static PixelValue seeded_value(Trial *trial) {
    PixelValue value;
    for (size_t i = 0; i < sizeof value.bytes; i++)
        value.bytes[i] = (uint8_t)random_bits(&trial->random);
    return value;
}

enum {
    IN_WINDOW = 1,
    PER_CHANNEL = 2,
};

// The same seeded part of each image of a trial, so that strips on both sides are left ragged.
static Image part_of(const Trial *trial, Image image) {
    if (!(trial->variant & IN_WINDOW))
        return image;
    uint64_t random = trial->shape.width;
    size_t x = random_below(&random, min_size(image.shape.width, 20));
    size_t y = random_below(&random, min_size(image.shape.height, 3));
    return image_window(&image, x, y, image.shape.width - x, image.shape.height - y);
}

static Image changed_image(Trial *trial) {
    return part_of(trial, trial_in_place(trial, trial->shape, CONTENT_NOISE));
}

static Mask seeded_mask(Trial *trial) {
    Shape shape = trial->shape;
    shape.type = SAMPLE_U8;
    shape.channels = trial->variant & PER_CHANNEL ? shape.channels : 1;
    static const Content contents[] = {CONTENT_MASK, CONTENT_FEW_VALUES, CONTENT_EXTREMES};
    Content content = contents[random_below(&trial->random, COUNT_OF(contents))];
    return (Mask){part_of(trial, trial_input(trial, shape, content)),
                  random_below(&trial->random, 2)};
}

static void fill_body(Trial *trial) {
    Image image = changed_image(trial);
    PixelValue value = seeded_value(trial);
    KERNELS(trial->exec, fill)->fill(trial->exec, &image, &value);
}

static void fill_masked_body(Trial *trial) {
    Image image = changed_image(trial);
    Mask mask = seeded_mask(trial);
    PixelValue value = seeded_value(trial);
    KERNELS(trial->exec, fill)->fill_masked(trial->exec, &image, &mask, &value);
}

static void copy_masked_body(Trial *trial) {
    Image image = changed_image(trial);
    Image source = part_of(trial, trial_input(trial, trial->shape, CONTENT_NOISE));
    Mask mask = seeded_mask(trial);
    KERNELS(trial->exec, fill)->copy_masked(trial->exec, &image, &mask, &source);
}

// These kernels see only the size of a sample.
static Differential moving_bytes(void (*body)(Trial *), size_t variants) {
    return (Differential){body,
                          .variants = variants,
                          .tile_sides = {96, 1536},
                          .types = TYPE_BIT(SAMPLE_U8) | TYPE_BIT(SAMPLE_S16) |
                                   TYPE_BIT(SAMPLE_F32) | TYPE_BIT(SAMPLE_U64),
                          .rounds = 4,
                          .keeps_nan_payloads = true};
}

TEST(fill_matches_plain_c) {
    Differential test = moving_bytes(fill_body, 2);
    differential(&test);
}

TEST(fill_masked_matches_plain_c) {
    Differential test = moving_bytes(fill_masked_body, 4);
    differential(&test);
}

TEST(fill_from_an_image_matches_plain_c) {
    Differential test = moving_bytes(copy_masked_body, 4);
    differential(&test);
}

TEST(fill_streams_a_large_image) {
    if (test_is_quick)
        test_skip("large");
    Differential test = moving_bytes(fill_body, 2);
    differential_case(&test, (Shape){4001, 2900, 3, SAMPLE_U8}, IN_WINDOW);
}

// Nothing waits between the two calls, and the first value is gone by the second.
static void fill_twice_body(Trial *trial) {
    for (size_t i = 0; i < 2; i++)
        fill_body(trial);
}

TEST(fill_carries_its_value_with_it) {
    Differential test = moving_bytes(fill_twice_body, 1);
    differential_case(&test, (Shape){301, 70, 3, SAMPLE_U8}, 0);
}

HUGE_TEST(fill_above_4_gib) {
    void (*const bodies[])(Trial *) = {fill_body, fill_masked_body, copy_masked_body};
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        Differential test = moving_bytes(bodies[i], 1);
        differential_case(&test, huge_shape(SAMPLE_U8, i == 1 ? 1 : 3), 0);
    }
}
