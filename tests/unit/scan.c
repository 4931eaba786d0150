#include <math.h>

#include "harness/differential.h"
#include "ops/scan_sums.h"

enum {
    AXES = AXIS_FLAT + 1,
    OPERATIONS = SCAN_SUM_OF_SQUARES + 1,
    REPEATED_WIDTH = 801,
    REPEATED_HEIGHT = 301,
};

static Shape typed(Shape shape, SampleType type) {
    shape.type = type;
    return shape;
}

// Mostly the default, but kernels take any integer type that is no narrower, and f64.
static SampleType any_sum_type(Trial *trial, Sums sums) {
    SampleType type = (SampleType)random_below(&trial->random, 3 * SAMPLE_TYPE_COUNT);
    bool is_allowed = type == SAMPLE_F64 || (type < SAMPLE_F32 && type / 2 >= sums.input.type / 2);
    return is_allowed ? type : default_sum_type(sums);
}

static void scan_and_compare(Trial *trial, Sums sums, ScanOperation operation, SampleType type) {
    Executor *exec = trial->exec;
    Image source = trial_input(trial, trial->shape, CONTENT_ANY);
    Image target = trial_output(trial, typed(trial->shape, type));
    KERNELS(exec, scan)->scan(exec, &source, &target, sums.axis, operation);
    bool adds = operation == SCAN_SUM || sums.squared;
    if (trial->is_reference && adds && type == SAMPLE_F64 && !sums_fit(sums, type)) {
        Image bounds = exec_alloc_image(exec, target.shape);
        bound_sum_errors(exec, sums, &source, &bounds);
        trial_tolerate(trial, &bounds);
    }
}

static void scan_any(Trial *trial) {
    ScanOperation operation = (ScanOperation)(trial->variant / AXES);
    Sums sums = {trial->shape, (ScanAxis)(trial->variant % AXES), operation == SCAN_SUM_OF_SQUARES};
    bool adds = operation == SCAN_SUM || sums.squared;
    scan_and_compare(trial, sums, operation, adds ? any_sum_type(trial, sums) : trial->shape.type);
}

static void sum_by_default(Trial *trial) {
    Sums sums = {trial->shape, (ScanAxis)trial->variant, false};
    scan_and_compare(trial, sums, SCAN_SUM, default_sum_type(sums));
}

static void greatest(Trial *trial) {
    Sums sums = {trial->shape, (ScanAxis)trial->variant, false};
    scan_and_compare(trial, sums, SCAN_MAX, trial->shape.type);
}

// The sides are those of the GPU's chunks and the CPU's spans, for 1 to 4 channels.
TEST(scan_agrees_on_every_back_end) {
    differential(&(Differential){.body = scan_any,
                                 .variants = AXES * OPERATIONS,
                                 .tile_sides = {128, 160, 192, 256, 512, 768},
                                 .rounds = 1,
                                 .skips_long_shapes = true});
}

TEST(scan_carries_across_bands_and_windows) {
    static const Shape shapes[] = {
        {2, 5000, 3, SAMPLE_F32}, {3, 4500, 4, SAMPLE_U16},  {1, 4400, 1, SAMPLE_S8},
        {1700, 90, 3, SAMPLE_U8}, {70000, 2, 2, SAMPLE_F64}, {2100, 700, 1, SAMPLE_F32},
    };
    for (size_t i = 0; i < (test_is_quick ? 2 : COUNT_OF(shapes)); i++)
        for (size_t axis = 0; axis < AXES; axis++) {
            differential_case(&(Differential){.body = sum_by_default}, shapes[i], axis);
            if (i % 2)
                differential_case(&(Differential){.body = greatest}, shapes[i], axis);
        }
}

TEST(scan_takes_very_long_sides) {
    size_t side = test_is_quick ? 3000 : 3000000;
    for (size_t axis = 0; axis < AXES; axis++) {
        Differential test = {.body = sum_by_default};
        differential_case(&test, (Shape){3, side, 1, SAMPLE_U8}, axis);
        differential_case(&test, (Shape){side, 3, 1, SAMPLE_U8}, axis);
    }
}

// Source and target both pass 4 GiB.
HUGE_TEST(scan_of_a_huge_image) {
    for (size_t axis = 0; axis < AXES; axis++)
        differential_case(&(Differential){.body = greatest}, huge_shape(SAMPLE_U32, 3), axis);
}

// The reference's own bits are the expectation for any CPU run; the GPU must equal itself.
static void sum_twice(Trial *trial) {
    Executor *exec = trial->exec, *host = exec_host(exec);
    Image source = trial_input(trial, trial->shape, CONTENT_NOISE), sums[2];
    for (size_t i = 0; i < 2; i++) {
        Image target = exec_alloc_image(exec, typed(trial->shape, SAMPLE_F64));
        KERNELS(exec, scan)->scan(exec, &source, &target, (ScanAxis)trial->variant, SCAN_SUM);
        sums[i] = exec_download_image(exec, &target);
    }
    static uint8_t reference[sizeof(double) * MAX_CHANNELS * REPEATED_WIDTH * REPEATED_HEIGHT];
    size_t bytes = row_bytes(sums[0].shape);
    if (!exec_wait(exec))
        return;
    for (size_t y = 0; y < trial->shape.height; y++) {
        if (trial->is_reference)
            memcpy(reference + y * bytes, image_row(&sums[0], y), bytes);
        const uint8_t *expected = exec == host ? reference + y * bytes : image_row(&sums[0], y);
        if (memcmp(image_row(&sums[1], y), expected, bytes) != 0)
            fail(exec->report, "the f64 sums of row %zu do not repeat", y);
    }
}

TEST(scan_f64_sums_repeat_with_any_threads_and_vectors) {
    for (size_t channels = 1; channels <= MAX_CHANNELS; channels++)
        for (size_t axis = 0; axis < AXES; axis++)
            differential_case(
                &(Differential){.body = sum_twice},
                (Shape){REPEATED_WIDTH, test_is_quick ? 20 : REPEATED_HEIGHT, channels, SAMPLE_F64},
                axis);
}

// Adding 0.1 a million times, one after the other, is off by 1e-11.
static void sum_tenths(Trial *trial) {
    Executor *exec = trial->exec;
    Shape shape = trial->shape;
    Image tenths = exec_alloc_image(exec_host(exec), shape);
    for (size_t y = 0; exec_is_live(exec) && y < shape.height; y++)
        for (size_t x = 0; x < shape.width; x++)
            ((double *)image_row(&tenths, y))[x] = 0.1;
    Image source = exec_upload_image(exec, &tenths), target = exec_alloc_image(exec, shape);
    KERNELS(exec, scan)->scan(exec, &source, &target, (ScanAxis)trial->variant, SCAN_SUM);
    Image corner = image_window(&target, shape.width - 1, shape.height - 1, 1, 1);
    corner = exec_download_image(exec, &corner);
    trial_result(trial, &source);
    double exact = 0.1 * (double)(shape.width * shape.height);
    if (exec_wait(exec) && !(fabs(*(double *)corner.data - exact) <= 2e-13 * exact))
        fail(exec->report, "the sum is %.17g, not %.17g", *(double *)corner.data, exact);
}

TEST(scan_f64_error_does_not_grow_with_the_image) {
    size_t side = test_is_quick ? 3000 : 1000000;
    for (size_t axis = 0; axis < AXES; axis++) {
        Differential test = {.body = sum_tenths};
        if (axis != AXIS_X)
            differential_case(&test, (Shape){1, side, 1, SAMPLE_F64}, axis);
        if (axis != AXIS_Y)
            differential_case(&test, (Shape){side, 1, 1, SAMPLE_F64}, axis);
    }
}

static SampleType type_of_row(size_t length, SampleType type, bool squared) {
    return default_sum_type((Sums){{length, 7, 1, type}, AXIS_X, squared});
}

TEST(scan_sum_types_widen_exactly_at_the_worst_case) {
    static const struct {
        SampleType input;
        bool squared;
        size_t longest;
        SampleType up_to, beyond;
    } limits[] = {
        {SAMPLE_U8, false, 16843009, SAMPLE_U32, SAMPLE_U64},
        {SAMPLE_S8, false, 16777216, SAMPLE_S32, SAMPLE_S64},
        {SAMPLE_U8, true, 66051, SAMPLE_U32, SAMPLE_U64},
        {SAMPLE_S8, true, 131071, SAMPLE_S32, SAMPLE_S64},
        {SAMPLE_U16, true, 4295098371, SAMPLE_U64, SAMPLE_F64},
        {SAMPLE_U32, false, 4294967297, SAMPLE_U64, SAMPLE_F64},
        {SAMPLE_S32, false, 4294967296, SAMPLE_S64, SAMPLE_F64},
        {SAMPLE_U32, true, 1, SAMPLE_U64, SAMPLE_F64},
        {SAMPLE_S32, true, 1, SAMPLE_S64, SAMPLE_F64},
        {SAMPLE_U64, false, 1, SAMPLE_U64, SAMPLE_F64},
        {SAMPLE_S64, false, 1, SAMPLE_S64, SAMPLE_F64},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        size_t longest = limits[i].longest;
        CHECK_EQUAL(type_of_row(longest, limits[i].input, limits[i].squared), limits[i].up_to);
        CHECK_EQUAL(type_of_row(longest + 1, limits[i].input, limits[i].squared), limits[i].beyond);
    }
    CHECK_EQUAL(type_of_row(1, SAMPLE_U16, false), SAMPLE_U64);
    CHECK_EQUAL(type_of_row(1, SAMPLE_U64, true), SAMPLE_F64);
    CHECK_EQUAL(type_of_row(1, SAMPLE_F32, false), SAMPLE_F64);
}

// Noise would reach its extreme within a few samples, and then hide any mistake in carrying it on.
static void scan_slope(Trial *trial) {
    Shape shape = trial->shape;
    ScanOperation operation = trial->variant / AXES ? SCAN_MIN : SCAN_MAX;
    size_t mark = exec_mark(exec_host(trial->exec));
    Image slope = exec_alloc_image(exec_host(trial->exec), shape);
    uint64_t random = trial->random;
    for (size_t y = 0; y < shape.height && exec_is_live(trial->exec); y++)
        for (size_t i = 0; i < row_samples(shape); i++) {
            size_t most = 1 + 100 * y / shape.height + 100 * i / row_samples(shape) +
                          15 * (i % shape.channels);
            size_t value = random_below(&random, 50) ? 0 : random_below(&random, most);
            image_row(&slope, y)[i] = (uint8_t)(operation == SCAN_MIN ? ~value : value);
        }
    Image source = trial_input_from(trial, &slope), target = trial_output(trial, shape);
    exec_wait(trial->exec);
    exec_release(exec_host(trial->exec), mark);
    KERNELS(trial->exec, scan)
        ->scan(trial->exec, &source, &target, (ScanAxis)(trial->variant % AXES), operation);
}

TEST(scan_extremes_of_bytes_carry_on) {
    for (size_t variant = 0; variant < 2ul * AXES; variant++)
        for (size_t channels = 1; channels <= MAX_CHANNELS; channels++)
            for (size_t round = 0; round < (test_is_quick ? 2 : 6); round++) {
                Shape shape = {1100 / channels + 7 * round,
                               round < 2 ? 75 + 500 * (channels == 3) : 1500 * round, channels,
                               variant % 3 ? SAMPLE_U8 : SAMPLE_S8};
                differential_case(&(Differential){.body = scan_slope}, shape, variant);
            }
}
