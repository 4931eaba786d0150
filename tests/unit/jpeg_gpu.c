// The GPU's JPEG decoder against libjpeg-turbo.
#include <stdlib.h>

#include "codec/jpeg/stage.h"
#include "codec/jpeg/tables.h"
#include "codec/source.h"
#include "harness/gpu_rig.h"
#include "harness/jpeg_files.h"
#include "harness/random.h"
#include "harness/test.h"

static const ReadOptions read_options = {.max_pixels = SIZE_MAX};

static bool names_false_twins;
static size_t strip_rows, strips_decoded;

// All strips but the last few, which the GPU leaves to the CPU.
static void decode_again_in_strips(Rig *rig, const Source *source, const Image *image) {
    static JpegTables tables;
    static JpegCheckpoints known;
    const JpegFile *jpeg = PARSED(source, const JpegFile);
    known = (JpegCheckpoints){jpeg_layout_of(jpeg), &tables, .count = 1};
    known.points[0].rest = jpeg_read_tables(source->file, jpeg, &tables);
    for (size_t top = 0; top + strip_rows + 16 < image->shape.height; top += strip_rows) {
        Image strip = image_window(image, 0, top, image->shape.width, strip_rows);
        exec_set_bytes(&rig->gpu, strip.data, 0x5b, strip.pitch * strip_rows);
        strips_decoded += jpeg_decode_rows_on_gpu(&rig->gpu, &known, top, &strip);
    }
}

// False if the GPU leaves the file alone. Otherwise libjpeg-turbo must give the same pixels,
// without a warning.
static bool gpu_decodes(Rig *rig, Bytes file, size_t kind) {
    Source source;
    if (!source_open(&source, file, &read_options, &(Report){0}) || !source_decodes_on_gpu(&source))
        return false;
    Image on_gpu = exec_alloc_image(&rig->gpu, source.shape);
    exec_set_bytes(&rig->gpu, on_gpu.data, 0x5b, on_gpu.pitch * source.shape.height);
    if (names_false_twins) {
        JpegScan scan = jpeg_stage(&rig->host, &source);
        for (size_t i = 0; i < scan.subsequence_count; i++)
            scan.subsequences[i].twin_distance = (uint32_t)(i % 3);
        gpu_jpeg_decode(&rig->gpu, &scan, &(JpegTarget){.image = on_gpu});
    } else {
        jpeg_decode_on_gpu(&rig->gpu, &source, &on_gpu);
    }
    if (strip_rows)
        decode_again_in_strips(rig, &source, &on_gpu);
    Image pixels = exec_download_image(&rig->gpu, &on_gpu);
    bool is_decoded = exec_wait(&rig->gpu);
    int off = is_decoded ? distance_from_libjpeg(file, &pixels, &rig->report) : 0;
    rig_clear(rig);
    if (rig->report.failure == FAILURE_DECLINED)
        rig->report = (Report){0};
    CHECK_THAT(!failed(&rig->report), "kind %zu: %s", kind, rig->report.cause);
    CHECK_THAT(!rig->report.warning_count, "kind %zu: %s", kind, rig->report.warnings[0]);
    CHECK_THAT(off == 0, "kind %zu is off by %d", kind, off);
    return is_decoded;
}

static bool gpu_decodes_recipe(Rig *rig, Recipe recipe, size_t kind) {
    Bytes file = cook_jpeg(recipe, test_seed + kind);
    bool is_decoded = gpu_decodes(rig, file, kind);
    free((void *)file.data);
    return is_decoded;
}

TEST(jpeg_on_gpu_gives_the_pixels_of_libjpeg) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    uint64_t random = test_seed;
    size_t declined = 0;
    for (size_t kind = 0; kind < (test_is_quick ? 20 : 240); kind++) {
        Recipe recipe = any_recipe(kind, test_is_quick || kind < 120 ? 80 : 900, &random);
        // In a large pattern guesses may never fall into step.
        bool is_decoded = gpu_decodes_recipe(&rig, recipe, kind);
        CHECK_THAT(is_decoded || kind >= 120, "kind %zu was declined", kind);
        declined += !is_decoded;
    }
    CHECK_THAT(declined <= 6, "%zu were declined", declined);
}

TEST(jpeg_on_gpu_decodes_strips_from_checkpoints) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    uint64_t random = test_seed;
    for (size_t kind = 0; kind < (test_is_quick ? 10 : 120); kind++) {
        Recipe recipe = any_recipe(kind, 150, &random);
        recipe.width += 16;
        recipe.height += 60;
        strip_rows = (size_t[]){16, 13, 32, 41}[kind % 4];
        CHECK_THAT(gpu_decodes_recipe(&rig, recipe, kind), "kind %zu was declined", kind);
    }
    CHECK(strips_decoded >= 10);
    strip_rows = 90;
    CHECK(gpu_decodes_recipe(&rig, (Recipe){400, 300, 3, CONTENT_NOISE, .quality = 95}, 0));
    strip_rows = 0;
}

TEST(jpeg_on_gpu_carries_on_from_one_block_of_threads_to_the_next) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    Recipe noise = {320, 300, 3, CONTENT_NOISE, .quality = 90};
    CHECK(gpu_decodes_recipe(&rig, noise, 0));
    noise.restart_interval = 150;
    CHECK(gpu_decodes_recipe(&rig, noise, 1));
#ifndef CUDA_EMULATED
    if (test_is_quick) // compute-sanitizer would take minutes
        return;
#endif
    // Guesses in these stripes never fall into step, so blocks have to wait for the true walk.
    Recipe stripes = {2400, 800, 3, .quality = 90, .stripe_width = 16};
    CHECK(gpu_decodes_recipe(&rig, stripes, 2));
    // One that would take long is left to the CPU.
    stripes.height = 4800;
    CHECK(!gpu_decodes_recipe(&rig, stripes, 3));
}

// Walked in turn, the larger would be declined.
TEST(jpeg_on_gpu_skips_through_flat_areas) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    for (size_t kind = 0; kind < 2ul * SAMPLINGS; kind++) {
        Recipe white = {800,           1000,          kind / 2,
                        CONTENT_WHITE, .quality = 90, .has_own_codes = kind % 2};
        CHECK_THAT(gpu_decodes_recipe(&rig, white, kind), "kind %zu was declined", kind);
    }
    Recipe large = {2400, 20000, 0, CONTENT_WHITE, .quality = 90};
    CHECK(test_is_quick || gpu_decodes_recipe(&rig, large, 0));
}

TEST(jpeg_on_gpu_is_not_misled_by_subsequences_that_only_look_alike) {
    Rig rig = {0};
    names_false_twins = true;
    rig_open(&rig, required_gpu());
    CHECK(gpu_decodes_recipe(&rig, (Recipe){240, 200, 3, CONTENT_NOISE, .quality = 90}, 0));
    names_false_twins = false;
}

TEST(jpeg_on_gpu_declines_what_libjpeg_refuses_or_reads_otherwise) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    uint64_t random = test_seed;
    size_t trials = test_is_quick ? 240 : 600, decoded = 0;
    for (size_t trial = 0; trial < trials; trial++) {
        Recipe recipe = any_recipe(trial / DAMAGE_KINDS, 64, &random);
        Bytes file = cook_jpeg(recipe, random);
        file.size = damage_jpeg((uint8_t *)file.data, file.size, trial % DAMAGE_KINDS, &random);
        decoded += gpu_decodes(&rig, file, trial);
        free((void *)file.data);
    }
    // Much damage leaves a valid file of other pixels.
    CHECK_THAT(decoded > trials / 8 && decoded < trials * 3 / 4, "%zu were decoded", decoded);
}

static Recipe any_progressive_recipe(size_t kind, size_t most_side, uint64_t *random) {
    Recipe recipe = any_recipe(kind, most_side, random);
    recipe.script = random_below(random, 4) ? SCRIPT_SEEDED : SCRIPT_OF_LIBJPEG;
    recipe.restarts_in_rows = !random_below(random, 8);
    return recipe;
}

#ifdef CUDA_EMULATED
#define ON_REAL_GPU(count, in_emulator) (in_emulator)
#else
#define ON_REAL_GPU(count, in_emulator) (count)
#endif

TEST(jpeg_on_gpu_follows_any_script_of_progressive_scans) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    uint64_t random = test_seed;
    for (size_t kind = 0; kind < (test_is_quick ? 20 : ON_REAL_GPU(2000, 100)); kind++) {
        Recipe recipe =
            any_progressive_recipe(kind, test_is_quick || kind % 7 ? 110 : 500, &random);
        CHECK_THAT(gpu_decodes_recipe(&rig, recipe, kind), "kind %zu was declined", kind);
    }
}

// One code ends 32,767 blocks at most, and this has more.
TEST(jpeg_on_gpu_follows_the_longest_runs_of_ended_blocks) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    size_t side = test_is_quick ? 200 : 1500;
    Recipe white = {side, side, 0, CONTENT_WHITE, .quality = 90, .script = SCRIPT_OF_LIBJPEG};
    CHECK(gpu_decodes_recipe(&rig, white, 0));
}

TEST(jpeg_on_gpu_declines_a_progressive_file_whose_blocks_libjpeg_smooths) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    Recipe recipe = {64, 64, 3, CONTENT_ANY, .quality = 75, .script = SCRIPT_UNFINISHED};
    CHECK(!gpu_decodes_recipe(&rig, recipe, 0));
}

TEST(jpeg_on_gpu_gives_damaged_progressive_files_the_verdict_of_the_cpu) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    uint64_t random = test_seed;
    size_t trials = test_is_quick ? 90 : ON_REAL_GPU(5000, 450), decoded = 0;
    for (size_t trial = 0; trial < trials; trial++) {
        Recipe recipe = any_progressive_recipe(trial / PROGRESSIVE_DAMAGE_KINDS, 64, &random);
        Bytes file = cook_jpeg(recipe, random);
        file.size =
            damage_jpeg((uint8_t *)file.data, file.size, trial % PROGRESSIVE_DAMAGE_KINDS, &random);
        decoded += gpu_decodes(&rig, file, trial);
        free((void *)file.data);
    }
    CHECK_THAT(decoded > trials / 20 && decoded < trials / 2, "%zu were decoded", decoded);
}

// Counts the work of decoding `recipe`. Returns whether it could be part of a batch.
static bool may_join_a_batch(Recipe recipe) {
    Rig rig = {0};
    allocator_open(&rig.pinned, ALLOCATOR_COUNTING, &pinned_memory, 0, MAX_ALIGNMENT, &rig.report);
    allocator_open(&rig.device, ALLOCATOR_COUNTING, &device_memory, 0, MAX_ALIGNMENT, &rig.report);
    rig.host = cpu_executor(BACKEND_PLAIN, &rig.pinned, NULL, &rig.report);
    rig.gpu = gpu_executor(&rig.device, NULL, &rig.host);
    Bytes file = cook_jpeg(recipe, test_seed);
    Source source;
    CHECK(source_open(&source, file, &read_options, &rig.report) && source_decodes_on_gpu(&source));
    source_read(&rig.gpu, &source);
    free((void *)file.data);
    CHECK(!failed(&rig.report));
    return !rig.gpu.has_waited;
}

TEST(jpeg_on_gpu_keeps_slow_progressive_scans_out_of_batches) {
    required_gpu();
    Recipe recipe = {800, 800, 0, CONTENT_NOISE, .quality = 90, .script = SCRIPT_OF_LIBJPEG};
    CHECK(may_join_a_batch(recipe));
    recipe.restart_interval = 1;
    CHECK(!may_join_a_batch(recipe));
    recipe.restart_interval = 0;
    recipe.width = 4000;
    CHECK(!may_join_a_batch(recipe));
}
