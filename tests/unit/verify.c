#include "flow/verify.h"

#include <math.h>

#include "harness/test.h"

static Image view(void *samples, size_t width, size_t height, size_t channels, SampleType type) {
    Shape shape = {width, height, channels, type};
    return (Image){shape, samples, row_bytes(shape), MEMORY_PAGEABLE};
}

TEST(verify_names_the_first_differing_sample) {
    uint64_t expected[12] = {[9] = UINT64_MAX}, got[12] = {[9] = UINT64_MAX - 1, [11] = 5};
    Image actual = view(got, 3, 2, 2, SAMPLE_U64);
    Result reference = {.frame.pixels = view(expected, 3, 2, 2, SAMPLE_U64), .level = 4};
    Report report = {0};
    CHECK(compare_with_reference(&reference.frame.pixels, &reference, &report));
    CHECK(!compare_with_reference(&actual, &reference, &report));
    CHECK_CONTAINS(report.cause, "level 4, x 1, y 1, channel 1 is 18446744073709551614, but plain "
                                 "C gives 18446744073709551615");
}

TEST(verify_allows_nan_payloads_but_not_the_sign_of_zero) {
    float expected[] = {nanf("1"), 0.0F}, got[] = {-nanf("2"), 0.0F};
    Image actual = view(got, 2, 1, 1, SAMPLE_F32);
    Result reference = {.frame.pixels = view(expected, 2, 1, 1, SAMPLE_F32), .level = NO_LEVEL};
    Report report = {0};
    CHECK(compare_with_reference(&actual, &reference, &report));
    got[1] = -0.0F;
    CHECK(!compare_with_reference(&actual, &reference, &report));
    CHECK_CONTAINS(report.cause, "--verify: x 1, y 0");
}

TEST(verify_allows_each_sample_its_own_tolerance) {
    double expected[] = {1, 1}, got[] = {1.25, 1}, tolerances[] = {0.25, 0.125};
    Image actual = view(got, 2, 1, 1, SAMPLE_F64);
    Result reference = {.frame.pixels = view(expected, 2, 1, 1, SAMPLE_F64),
                        .level = NO_LEVEL,
                        .tolerance = view(tolerances, 2, 1, 1, SAMPLE_F64)};
    Report report = {0};
    CHECK(compare_with_reference(&actual, &reference, &report));
    got[1] = 1.25;
    CHECK(!compare_with_reference(&actual, &reference, &report));
}
