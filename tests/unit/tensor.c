#include "kernels/tensor.h"

#include "harness/differential.h"

enum {
    IMAGE_COUNT = 3,
};

// The variant chooses the element and the layout.
static void pack_and_gather(Trial *trial) {
    Executor *exec = trial->exec;
    Shape shape = trial->shape;
    Element element = (Element)(trial->variant / 2);
    if (shape.type == SAMPLE_U16)
        element = ELEMENT_S32;
    else if (shape.type == SAMPLE_F32 && (element == ELEMENT_U8 || element == ELEMENT_S32))
        element = ELEMENT_F16;
    TensorGather job = {.format = {.element = element,
                                   .is_planar = trial->variant % 2,
                                   .mean = {0.485f, 0.456f, 0.406f, 0},
                                   .deviation = {0.229f, 0.224f, 3000, 1e-5f}},
                        .shape = shape,
                        .count = IMAGE_COUNT};
    for (size_t i = 0; i < IMAGE_COUNT; i++) {
        Image source = trial_input(trial, shape, CONTENT_ANY);
        uint8_t *packed = exec_alloc(exec, packed_bytes(shape));
        KERNELS(exec, tensor)->pack(exec, &source, packed);
        job.sources[i] = packed;
    }
    size_t bytes = IMAGE_COUNT * row_samples(shape) * shape.height * element_bytes(element);
    job.target = exec_alloc(exec, bytes);
    KERNELS(exec, tensor)->gather(exec, &job);
    trial_result_bytes(trial, job.target, bytes);
}

TEST(tensor_matches_plain_c) {
    differential(
        &(Differential){.body = pack_and_gather,
                        .variants = 2 * ((size_t)ELEMENT_S32 + 1),
                        .types = TYPE_BIT(SAMPLE_U8) | TYPE_BIT(SAMPLE_U16) | TYPE_BIT(SAMPLE_F32),
                        .skips_long_shapes = true});
}

// This follows IEEE 754's definition. The first number past the largest half counts as 65536.
static float value_of_half(uint32_t bits) {
    int exponent = (int)(bits >> 10), fraction = (int)(bits & 1023);
    return exponent ? ldexpf((float)(1024 + fraction), exponent - 25)
                    : ldexpf((float)fraction, -24);
}

TEST(tensor_rounds_to_the_nearest_half_and_ties_to_even) {
    for (uint32_t half = 0; half < 0x7c00; half++) {
        uint32_t own = bits_of_f32(value_of_half(half)),
                 middle = bits_of_f32((value_of_half(half) + value_of_half(half + 1)) / 2);
        CHECK_EQUAL(half_of(own), half);
        CHECK_EQUAL(half_of(own | 0x80000000), half | 0x8000);
        CHECK_EQUAL(half_of(middle - 1), half);
        CHECK_EQUAL(half_of(middle), half + half % 2);
        CHECK_EQUAL(half_of(middle + 1), half + 1);
    }
    CHECK_EQUAL(half_of(bits_of_f32(1e30f)), 0x7c00);
    TensorFormat format = {.element = ELEMENT_BF16, .deviation = {1}};
    CHECK_EQUAL(normalized_element(&format, 0, 1.00390625f), 0x3f80);
    CHECK_EQUAL(normalized_element(&format, 0, 1.01171875f), 0x3f82);
    CHECK_EQUAL(normalized_element(&format, 0, NAN), 0x7fc0);
}
