// An area of a JPEG file on each back end, against the whole picture as libjpeg-turbo decodes it.
#include <stdlib.h>

#include "codec/regions.h"
#include "codec/source.h"
#include "harness/gpu_rig.h"
#include "harness/jpeg_files.h"
#include "harness/random.h"

static const ReadOptions read_options = {.max_pixels = 1 << 22};

// Areas often touch an edge of the picture, and are often very small.
static void any_range(size_t side, int64_t *start, int64_t *end, uint64_t *random) {
    size_t length = 1 + random_below(random, random_below(random, 3) ? side : min_size(side, 4));
    size_t places[] = {0, side - length, random_below(random, side - length + 1)};
    *start = (int64_t)places[min_size(random_below(random, 6), 2)];
    *end = *start + (int64_t)length;
}

static bool have_same_pixels(const Image *a, const Image *b) {
    bool are_same = same_shape(a->shape, b->shape);
    for (size_t y = 0; y < a->shape.height && are_same; y++)
        are_same = memcmp(image_row(a, y), image_row(b, y), row_bytes(a->shape)) == 0;
    return are_same;
}

static Image read_area(Executor *exec, const Source *source, Area area) {
    Image pixels = source_read_area(exec, source, area);
    pixels = exec_download_image(exec, &pixels);
    exec_wait(exec);
    return pixels;
}

// Returns false if the file is refused. Each area must get the verdict of the whole picture.
static bool check_areas(Executor *exec, Bytes file, size_t kind, uint64_t *random) {
    Source source;
    Report expected = {0}, *report = exec->report;
    if (!source_open(&source, file, &read_options, &(Report){0}))
        return false;
    source.orientation = (Orientation)random_below(random, ORIENT_ROT270 + 1);
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &expected);
    Executor plain = cpu_executor(BACKEND_PLAIN, &allocator, NULL, &expected);
    Image whole = source_read(&plain, &source);
    for (size_t i = 0; i < (exec->backend == BACKEND_GPU ? 2 : 5); i++) {
        Area area;
        any_range(whole.shape.width, &area.left, &area.right, random);
        any_range(whole.shape.height, &area.top, &area.bottom, random);
        *report = (Report){0};
        Image pixels = read_area(exec, &source, area);
        if (report->failure == FAILURE_DECLINED) {
            *report = (Report){0};
            source.options.keep_on_host = true;
            pixels = read_area(exec, &source, area);
        }
        CHECK_THAT(report->failure == expected.failure && !strcmp(report->cause, expected.cause) &&
                       report->warning_count == expected.warning_count,
                   "kind %zu gives \"%s\" and not \"%s\"", kind, report->cause, expected.cause);
        if (!failed(&expected)) {
            Image wanted = window_of_area(&whole, area);
            CHECK_THAT(have_same_pixels(&pixels, &wanted), "kind %zu has other pixels", kind);
        }
    }
    exec_release(&plain, 0);
    return !failed(&expected);
}

static Recipe any_script(size_t kind, size_t most_side, uint64_t *random) {
    Recipe recipe = any_recipe(kind, most_side, random);
    if (random_below(random, 2))
        recipe.script = (ScanScript)random_below(random, SCRIPT_UNFINISHED + 1);
    return recipe;
}

// Our CPU decoder leaves pictures below a certain size to libjpeg-turbo, so some are larger.
static void check_files(Rig *rig, Executor *exec, size_t count, bool are_damaged) {
    uint64_t random = test_seed;
    size_t decoded = 0;
    for (size_t kind = 0; kind < count; kind++) {
        Recipe recipe = any_script(kind, 90, &random);
        if (exec->backend == BACKEND_AVX2)
            recipe.width += 100, recipe.height += 100;
        Bytes file = cook_jpeg(recipe, random);
        if (are_damaged)
            file.size = damage_jpeg(
                (uint8_t *)file.data, file.size,
                random_below(&random, recipe.script ? PROGRESSIVE_DAMAGE_KINDS : DAMAGE_KINDS),
                &random);
        decoded += check_areas(exec, file, kind, &random);
        free((void *)file.data);
        exec_release(exec, 0);
        exec_release(&rig->host, 0);
    }
    CHECK_THAT(are_damaged ? decoded > 0 && decoded < count : decoded == count,
               "%zu of %zu were decoded", decoded, count);
}

static void check_on_cpu(bool are_damaged) {
    Rig rig = {0};
    allocator_open(&rig.pinned, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &rig.report);
    const Backend backends[] = {BACKEND_PLAIN, cpu_best_backend()};
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        rig.host = cpu_executor(backends[i], &rig.pinned, NULL, &rig.report);
        check_files(&rig, &rig.host, test_is_quick ? 60 : 500, are_damaged);
    }
}

static void check_on_gpu(bool are_damaged) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    check_files(&rig, &rig.gpu, test_is_quick ? 30 : 160, are_damaged);
}

TEST(jpeg_area_on_cpu_has_the_pixels_of_the_whole_picture) {
    check_on_cpu(false);
}

TEST(jpeg_area_on_cpu_gets_the_verdict_of_the_whole_picture) {
    check_on_cpu(true);
}

TEST(jpeg_area_on_gpu_has_the_pixels_of_the_whole_picture) {
    check_on_gpu(false);
}

TEST(jpeg_area_on_gpu_gets_the_verdict_of_the_whole_picture) {
    check_on_gpu(true);
}
