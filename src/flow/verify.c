#include "flow/verify.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_tolerated(const Result *reference, const uint8_t *got, const uint8_t *expected,
                         size_t y, size_t sample) {
    SampleType type = reference->frame.pixels.shape.type;
    double a = sample_as_double(type, got), b = sample_as_double(type, expected);
    if (isnan(a) && isnan(b))
        return true;
    if (!reference->tolerance.data)
        return false;
    // An infinite tolerance marks a sum that may overflow, to either side or to NaN.
    double tolerance = ((const double *)image_row(&reference->tolerance, y))[sample];
    return isinf(tolerance) || fabs(a - b) <= tolerance;
}

bool compare_with_reference(const Image *actual, const Result *reference, Report *report) {
    Shape shape = reference->frame.pixels.shape;
    if (!same_shape(actual->shape, shape))
        return fail(report, "--verify: the result's shape differs from plain C's");
    size_t step = sample_bytes(shape.type);
    for (size_t y = 0; y < shape.height; y++) {
        const uint8_t *got = image_row(actual, y),
                      *expected = image_row(&reference->frame.pixels, y);
        if (memcmp(got, expected, row_bytes(shape)) == 0)
            continue;
        for (size_t i = 0; i < row_samples(shape); i++, got += step, expected += step) {
            if (memcmp(got, expected, step) == 0 || is_tolerated(reference, got, expected, y, i))
                continue;
            char level[32] = "", got_text[SAMPLE_TEXT_BYTES], expected_text[SAMPLE_TEXT_BYTES];
            if (reference->level != NO_LEVEL)
                snprintf(level, sizeof level, "level %d, ", reference->level);
            return fail(report, "--verify: %sx %zu, y %zu, channel %zu is %s, but plain C gives %s",
                        level, i / shape.channels, y, i % shape.channels,
                        sample_as_text(shape.type, got, got_text),
                        sample_as_text(shape.type, expected, expected_text));
        }
    }
    return true;
}

void compare_results(const Image *results, size_t count, const Task *reference, Report *report) {
    if (reference->results.count != count) {
        fail(report, "--verify: plain C gives another number of results");
        return;
    }
    for (size_t i = 0; i < count && !failed(report); i++)
        compare_with_reference(&results[i], &reference->results.items[i], report);
}
