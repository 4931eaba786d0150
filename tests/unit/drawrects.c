#include "kernels/drawrects.h"

#include "harness/differential.h"

enum {
    INK_COUNT = 64,
    COVERAGE_LEVELS = 16,
    LABEL_SIDE = 90,
};

typedef struct {
    size_t marks;
    int64_t thickness;
    size_t longest_side; // 0 is the image's
} Scene;

// Past 1024 marks the GPU builds an index.
static const Scene scenes[] = {
    {7, 1, 0}, {40, 3, 0}, {12, FILLED, 0}, {300, 70, 0}, {1100, 2, 12}, {1100, FILLED, 20},
};

// From a little before the image to a little past it, and now and then far beyond.
static void seeded_range(uint64_t *random, size_t side, size_t longest, int64_t *from,
                         int64_t *to) {
    *from = (int64_t)random_below(random, side + 8) - 8;
    *to = *from + (int64_t)random_below(random, (longest ? longest : side) + 8);
    if (!longest && random_below(random, 6) == 0)
        *from -= (int64_t)1 << 40;
    if (!longest && random_below(random, 6) == 0)
        *to += (int64_t)1 << 40;
}

static void draw_scene(Trial *trial) {
    const Scene *scene = (const Scene *)trial->context + trial->variant;
    Executor *exec = trial->exec;
    Shape shape = trial->shape;
    Image image = trial_in_place(trial, shape, CONTENT_NOISE);
    Image inks = trial_input(trial, resized(shape, INK_COUNT, 1), CONTENT_NOISE);
    Image coverage = trial_input(trial, (Shape){2 * LABEL_SIDE * LABEL_SIDE, 1, 1, SAMPLE_U8},
                                 CONTENT_FEW_VALUES);
    Mark *marks = exec_alloc(exec_host(exec), scene->marks * sizeof *marks);
    for (size_t i = 0; i < scene->marks && exec_is_live(exec); i++) {
        Mark *mark = &marks[i];
        bool is_label = random_below(&trial->random, 5) == 0;
        size_t longest = scene->longest_side;
        if (is_label && (!longest || longest > LABEL_SIDE - 8))
            longest = LABEL_SIDE - 8;
        seeded_range(&trial->random, shape.width, longest, &mark->area.left, &mark->area.right);
        seeded_range(&trial->random, shape.height, longest, &mark->area.top, &mark->area.bottom);
        mark->ink = (uint32_t)random_below(&trial->random, INK_COUNT - COVERAGE_LEVELS);
        mark->coverage_offset =
            is_label ? (uint32_t)random_below(&trial->random, 1000) : NO_COVERAGE;
    }
    Drawing drawing = {exec_upload(exec, marks, scene->marks * sizeof *marks), scene->marks,
                       scene->thickness, inks.data, coverage.data};
    KERNELS(exec, drawrects)->draw(exec, &image, &drawing);
}

// Kernels see only the size of a sample, so one type of each width covers them.
static Differential drawings(const Scene *context, size_t count) {
    return (Differential){
        .body = draw_scene,
        .context = context,
        .variants = count,
        .tile_sides = {64, 128},
        .types = TYPE_BIT(SAMPLE_U8) | TYPE_BIT(SAMPLE_S16) | TYPE_BIT(SAMPLE_F32) |
                 TYPE_BIT(SAMPLE_U64),
        .rounds = 1,
        .keeps_nan_payloads = true,
        .skips_long_shapes = true,
    };
}

TEST(drawrects_matches_plain_c) {
    Differential test = drawings(scenes, COUNT_OF(scenes));
    differential(&test);
}

// Here a band of the GPU's index is several tiles.
TEST(drawrects_on_long_shapes) {
    size_t side = test_is_quick ? 8300 : 3000000;
    const Scene long_scenes[] = {{5, 1, 0}, {3000, 1, 200}};
    Differential test = drawings(long_scenes, COUNT_OF(long_scenes));
    for (size_t variant = 0; variant < test.variants; variant++) {
        differential_case(&test, (Shape){3, side, 3, SAMPLE_U8}, variant);
        differential_case(&test, (Shape){side, 3, 1, SAMPLE_S16}, variant);
    }
}

TEST(drawrects_orders_a_million_overlaps) {
    if (test_is_quick)
        test_skip("too large for --quick");
    const Scene crowds[] = {{1000000, 1, 16}, {1100, FILLED, 0}};
    Differential test = drawings(crowds, COUNT_OF(crowds));
    for (size_t variant = 0; variant < test.variants; variant++)
        differential_case(&test, (Shape){260, 200, 3, SAMPLE_U8}, variant);
}

HUGE_TEST(drawrects_above_4_gib) {
    const Scene large_scenes[] = {{40, 3, 0}, {20000, 2, 900}};
    Differential test = drawings(large_scenes, COUNT_OF(large_scenes));
    differential_case(&test, huge_shape(SAMPLE_U8, 3), 0);
    differential_case(&test, huge_shape(SAMPLE_F32, 1), 1);
}
