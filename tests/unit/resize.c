#include "harness/differential.h"
#include "harness/resizing.h"

enum {
    FILTERS = RESIZE_BY_NEAREST + 1,
};

static size_t any_side(Trial *trial, size_t side) {
    size_t kind = random_below(&trial->random, 5);
    return kind == 0 ? side
           : kind == 1
               ? divide_up(side, 2)
               : 1 + random_below(&trial->random, kind == 2 ? min_size(2 * side + 9, 700) : side);
}

// Only the reference takes the image whole.
static void resize_once(Trial *trial) {
    Shape shape = trial->shape;
    ResizeRule rule = {(ResizeFilter)(trial->variant % FILTERS), .srgb = trial->variant >= FILTERS};
    rule.roles.alpha = random_below(&trial->random, 4) && has_extra_channel(trial->shape)
                           ? trial->shape.channels - 1
                           : 0;
    size_t width = any_side(trial, shape.width), height = any_side(trial, shape.height);
    size_t rows = 1 + random_below(&trial->random, shape.height);
    rows = trial->is_reference ? shape.height : rows;
    Image source = trial_input(trial, shape, CONTENT_NOISE);
    Image target = trial_output(trial, resized(shape, width, height));
    resize_in_strips(trial->exec, &rule, &source, rows, &target);
}

TEST(resize_of_bytes_matches_plain_c) {
    differential(&(Differential){resize_once, .variants = FILTERS, .tile_sides = {64, 256},
                                 .types = TYPE_BIT(SAMPLE_U8), .rounds = 12,
                                 .skips_long_shapes = true});
}

TEST(resize_of_every_type_matches_plain_c) {
    differential(&(Differential){resize_once, .variants = FILTERS + 1, .rounds = 1,
                                 .skips_long_shapes = true});
}

TEST(resize_weights_are_the_same_from_the_cache) {
    Report report = {0};
    WeightCache *cache = weight_cache_create(&report);
    uint64_t random = test_seed;
    static uint8_t fresh[1 << 18], cached[1 << 18];
    // So many that the cache is full, and so few kinds that they come again.
    for (size_t i = 0; i < (test_is_quick ? 300 : 1500); i++) {
        ResizeAxis axis = {2000 + random_below(&random, 40), 3000 + random_below(&random, 4),
                           (ResizeFilter)(1 + random_below(&random, 2)),
                           (ResizeArithmetic)random_below(&random, 2)};
        WeightLayout layout = weight_layout_of(axis);
        CHECK(layout.bytes <= sizeof fresh);
        make_weights(NULL, axis, layout, fresh);
        make_weights(cache, axis, layout, cached);
        CHECK(memcmp(fresh, cached, layout.bytes) == 0);
    }
    weight_cache_destroy(cache);
}
