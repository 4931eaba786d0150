#include "kernels/tint.h"

#include "harness/differential.h"

enum {
    INK_COUNT = 5,
};

// More than a warp tries at once.
static const size_t stencil_counts[] = {3, 70};

static void seeded_range(uint64_t *random, size_t side, int64_t *from, int64_t *to) {
    *from = (int64_t)random_below(random, side);
    *to = *from + 1 + (int64_t)random_below(random, side - (size_t)*from);
}

// Some words are full, as within a mask. No bit lies past the area.
static void fill_words(uint32_t *words, Area area, uint64_t *random) {
    size_t pitch = stencil_pitch(area),
           spare = pitch * STENCIL_WORD_BITS - (size_t)(area.right - area.left);
    for (size_t i = 0; i < pitch * (size_t)(area.bottom - area.top); i++) {
        words[i] =
            random_below(random, 2) ? UINT32_MAX : (uint32_t)random_below(random, UINT32_MAX);
        words[i] >>= i % pitch == pitch - 1 ? spare : 0;
    }
}

static void tint_scene(Trial *trial) {
    Executor *exec = trial->exec;
    Shape shape = trial->shape;
    size_t count = stencil_counts[trial->variant];
    size_t max_words = stencil_pitch(area_of_image(shape)) * shape.height;
    Image image = trial_in_place(trial, shape, CONTENT_NOISE);
    Image inks = trial_input(trial, resized(shape, INK_COUNT, 1), CONTENT_NOISE);
    Stencil *stencils = exec_alloc(exec_host(exec), count * sizeof *stencils);
    uint32_t *words = exec_alloc(exec_host(exec), count * max_words * sizeof *words);
    for (size_t i = 0; i < count && exec_is_live(exec); i++) {
        Stencil *stencil = &stencils[i];
        seeded_range(&trial->random, shape.width, &stencil->area.left, &stencil->area.right);
        seeded_range(&trial->random, shape.height, &stencil->area.top, &stencil->area.bottom);
        stencil->first_word = i * max_words;
        stencil->ink = (uint32_t)random_below(&trial->random, INK_COUNT);
        stencil->opacity = i % 5 == 1 ? OPAQUE : (uint32_t)random_below(&trial->random, OPAQUE);
        memset(words + stencil->first_word, 0, max_words * sizeof *words);
        fill_words(words + stencil->first_word, stencil->area, &trial->random);
    }
    Tinting tinting = {exec_upload(exec, stencils, count * sizeof *stencils), count,
                       exec_upload(exec, words, count * max_words * sizeof *words), inks.data};
    KERNELS(exec, tint)->tint(exec, &image, &tinting);
}

TEST(tint_matches_plain_c) {
    differential(&(Differential){
        .body = tint_scene,
        .variants = COUNT_OF(stencil_counts),
        .tile_sides = {32, 64},
        .types = TYPE_BIT(SAMPLE_U8) | TYPE_BIT(SAMPLE_S16) | TYPE_BIT(SAMPLE_F32) |
                 TYPE_BIT(SAMPLE_U64),
        .rounds = 1,
        .keeps_nan_payloads = true,
        .skips_long_shapes = true,
    });
}
