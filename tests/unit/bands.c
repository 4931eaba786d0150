// The kernels that move bands, and those that mark and replace invalid samples.
#include "harness/gapped.h"
#include "harness/plain_rig.h"
#include "kernels/drawrects.h"
#include "kernels/fill.h"
#include "kernels/nodata.h"
#include "kernels/planes.h"
#include "kernels/rechannel.h"
#include "kernels/scan.h"

static void try_narrow_and_wide(void (*body)(Trial *), size_t variants) {
    Differential test = {
        .body = body, .variants = variants, .rounds = 1, .skips_long_shapes = true};
    differential(&test);
    differential_wide(&test);
}

// Variant 0 copies a run of channels, and variant 1 copies any.
static void copy(Trial *trial) {
    size_t from = trial->shape.channels, to = 1 + random_below(&trial->random, 9);
    BandCopy job = {
        .count = 1 + random_below(&trial->random, min_size(min_size(from, to), MAX_CHANNELS))};
    job.source = trial_input(trial, trial->shape, CONTENT_ANY);
    job.target = trial_in_place(trial, with_channels(trial->shape, to), CONTENT_NOISE);
    size_t first = random_below(&trial->random, from - job.count + 1), last = job.count - 1;
    size_t target_first = random_below(&trial->random, to - last);
    for (size_t i = 0; i < job.count; i++) {
        job.from[i] = (uint16_t)(trial->variant ? random_below(&trial->random, from) : first + i);
        job.to[i] = (uint16_t)(target_first + (trial->variant ? last - i : i));
    }
    KERNELS(trial->exec, bands)->copy(trial->exec, &job);
}

TEST(bands_copy_matches_plain_c) {
    try_narrow_and_wide(copy, 2);
}

// The three variants have no-data, a mask, and both.
static Image gapped_input(Trial *trial, SkippedSample *skipped) {
    static const size_t kinds[] = {WITH_NODATA, WITH_MASK, WITH_NODATA | WITH_MASK};
    Meaning meaning = any_meaning(&trial->random, trial->shape, kinds[trial->variant]);
    *skipped = samples_to_skip(meaning.nodata, meaning.roles, trial->shape);
    return trial_gapped_input(trial, trial->shape, meaning);
}

static Shape in_any_type(Trial *trial, size_t channels) {
    Shape shape = with_channels(trial->shape, channels);
    shape.type = (SampleType)random_below(&trial->random, SAMPLE_TYPE_COUNT);
    return shape;
}

static void mark_validity(Trial *trial) {
    ValidityMarking job = {.judged = 1 + random_below(&trial->random, trial->shape.channels)};
    job.fills = random_below(&trial->random, 2);
    job.channel = random_below(&trial->random, 3);
    job.source = gapped_input(trial, &job.skipped);
    job.target = trial_in_place(trial, in_any_type(trial, 3), CONTENT_NOISE);
    KERNELS(trial->exec, bands)->mark_validity(trial->exec, &job);
}

TEST(bands_marking_matches_plain_c) {
    try_narrow_and_wide(mark_validity, 3);
}

static void restore_nodata(Trial *trial) {
    size_t channels = trial->shape.channels;
    NoDataRestoring job = {.mixed = random_below(&trial->random, 2) ? min_size(channels, 3) : 0};
    job.moves_valid_samples = random_below(&trial->random, 2);
    job.source = gapped_input(trial, &job.skipped);
    Shape shape = in_any_type(trial, job.mixed ? 1 : channels);
    job.new_nodata = samples_to_skip((NoData){.is_set = true, .value = 2}, (Roles){0}, shape);
    job.target = trial_in_place(trial, shape, CONTENT_FEW_VALUES);
    KERNELS(trial->exec, bands)->restore_nodata(trial->exec, &job);
}

TEST(bands_restoring_matches_plain_c) {
    try_narrow_and_wide(restore_nodata, 3);
}

static void replace(Trial *trial) {
    SkippedSample skipped;
    Image source = gapped_input(trial, &skipped), image = trial_output(trial, trial->shape);
    exec_copy_image(trial->exec, &image, &source);
    KERNELS(trial->exec, nodata)->replace(trial->exec, &image, skipped, 77);
}

TEST(bands_replacing_matches_plain_c) {
    try_narrow_and_wide(replace, 3);
}

static Image row_of_bytes(uint8_t *samples, size_t width, size_t channels) {
    return packed_image(
        samples, (Shape){.width = width, .height = 1, .channels = channels, .type = SAMPLE_U8});
}

TEST(bands_kernels_give_known_values) {
    // The pixels are valid, partly no-data, all no-data and masked.
    uint8_t pixels[] = {1, 2, 255, 9, 4, 255, 9, 9, 255, 5, 6, 0}, marks[4], bands[8];
    Image image = row_of_bytes(pixels, 4, 3), two_bands = row_of_bytes(bands, 4, 2);
    SkippedSample skipped = samples_to_skip((NoData){.is_set = true, .value = 9},
                                            (Roles){.has_mask = true}, image.shape);
    PlainRig rig;
    Executor *exec = plain_rig_open(&rig);
    bands_plain.mark_validity(exec, &(ValidityMarking){.source = image,
                                                       .target = row_of_bytes(marks, 4, 1),
                                                       .skipped = skipped,
                                                       .judged = 2,
                                                       .fills = true});
    CHECK(memcmp(marks, (uint8_t[]){255, 255, 0, 0}, sizeof marks) == 0);
    copy_channels(exec, &image, 0, &two_bands, 0, 2);
    CHECK(memcmp(bands, (uint8_t[]){1, 2, 9, 4, 9, 9, 5, 6}, sizeof bands) == 0);
    bands_plain.restore_nodata(exec,
                               &(NoDataRestoring){.source = image,
                                                  .target = two_bands,
                                                  .skipped = skipped,
                                                  .new_nodata = {.has_value = true, .bits = 2},
                                                  .moves_valid_samples = true});
    CHECK(memcmp(bands, (uint8_t[]){1, 3, 2, 4, 2, 2, 2, 2}, sizeof bands) == 0);
    nodata_plain.replace(exec, &image, skipped, 7);
    CHECK(memcmp(pixels, (uint8_t[]){1, 2, 255, 7, 4, 255, 7, 7, 255, 7, 7, 0}, sizeof pixels) ==
          0);
    plain_rig_close(&rig);
}

static void check_refusal(Executor *exec) {
    CHECK_CONTAINS(exec->report->cause, "at most 4 channels, not 5");
    *exec->report = (Report){0};
}

// The kernels refuse while counting too, so no device is needed.
TEST(bands_beyond_a_kernel_are_an_error) {
    const Backend backends[] = {BACKEND_PLAIN, cpu_best_backend(), BACKEND_GPU};
    Image wide = row_of_bytes(NULL, 64, 5), grey = row_of_bytes(NULL, 64, 1);
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        Report report = {0};
        Allocator counting = {.kind = ALLOCATOR_COUNTING};
        Executor executor = {.backend = backends[i], .allocator = &counting, .report = &report},
                 *exec = &executor;
        KERNELS(exec, transpose)->orient(exec, &wide, &wide, ORIENT_FLIP_H);
        check_refusal(exec);
        KERNELS(exec, scan)->scan(exec, &wide, &wide, AXIS_X, SCAN_MAX);
        check_refusal(exec);
        KERNELS(exec, rechannel)->rechannel(exec, &wide, &grey);
        check_refusal(exec);
        KERNELS(exec, fill)->fill(exec, &wide, &(PixelValue){0});
        check_refusal(exec);
        KERNELS(exec, drawrects)->draw(exec, &wide, &(Drawing){.mark_count = 1});
        check_refusal(exec);
    }
}
