#include "content.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "random.h"

enum {
    BAND_BYTES = 1 << 18,
};

typedef struct {
    const Image *image;
    Content content;
    uint64_t seed;
    size_t rows_per_band;
} ContentJob;

// Integers take the low bytes of `bits`; floats take `real`.
static void store(SampleType type, uint8_t *row, size_t index, uint64_t bits, double real) {
    switch (type) {
#define STORE(id, name, T, least, greatest)                                                        \
    case id:                                                                                       \
        ((T *)row)[index] = sample_is_float(id) ? (T)real : (T)bits;                               \
        break;
        FOR_EACH_SAMPLE_TYPE(STORE)
#undef STORE
    }
}

static uint64_t greatest_bits(SampleType type) {
    return UINT64_MAX >> (64 - 8 * sample_bytes(type) + sample_is_signed(type));
}

static void store_extreme(SampleType type, uint8_t *row, size_t index, uint64_t *state) {
    uint64_t top = greatest_bits(type);
    double large = type == SAMPLE_F32 ? FLT_MAX : DBL_MAX;
    double tiny = type == SAMPLE_F32 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    const uint64_t integers[] = {0, 1, UINT64_MAX, top, top, top - 1, top + 1, top / 2};
    const double reals[] = {0,     -0.0,   1,    -1,       0.5,       2.5,
                            large, -large, tiny, INFINITY, -INFINITY, NAN};
    size_t choice = random_bits(state);
    store(type, row, index, integers[choice % COUNT_OF(integers)], reals[choice % COUNT_OF(reals)]);
}

static void fill_with_bits(uint8_t *row, size_t bytes, uint64_t *state) {
    size_t done = 0;
    for (; done + 8 <= bytes; done += 8)
        memcpy(row + done, &(uint64_t){random_bits(state)}, 8);
    memcpy(row + done, &(uint64_t){random_bits(state)}, bytes - done);
}

static void fill_row(Shape shape, uint8_t *row, size_t y, Content content, uint64_t *state) {
    if (content == CONTENT_NOISE && !sample_is_float(shape.type)) {
        fill_with_bits(row, row_bytes(shape), state);
        return;
    }
    size_t run_left = 0;
    bool run_is_set = false;
    for (size_t i = 0; i < row_samples(shape); i++) {
        uint64_t small = random_bits(state) % 4;
        if (content == CONTENT_NOISE) {
            store(shape.type, row, i, 0, 4 * random_fraction(state) - 2);
        } else if (content == CONTENT_EXTREMES) {
            store_extreme(shape.type, row, i, state);
        } else if (content == CONTENT_SMOOTH) {
            uint64_t level = (i / 8 + y / 2 + small) % 128;
            store(shape.type, row, i, level, (double)level / 127);
        } else if (content == CONTENT_WHITE) {
            store(shape.type, row, i, greatest_bits(shape.type), 1);
        } else {
            if (content == CONTENT_MASK && run_left-- == 0) {
                run_left = random_below(state, small ? 6 : 200);
                run_is_set = random_below(state, 2);
            }
            uint64_t value = content == CONTENT_MASK ? (small + 1) * run_is_set : small;
            store(shape.type, row, i, value, (double)value);
        }
    }
}

static void fill_band(void *context, size_t band, size_t worker) {
    (void)worker;
    const ContentJob *filling = context;
    const Image *image = filling->image;
    uint64_t state = filling->seed + band;
    size_t first = band * filling->rows_per_band;
    for (size_t y = first; y < min_size(first + filling->rows_per_band, image->shape.height); y++)
        fill_row(image->shape, image_row(image, y), y, filling->content, &state);
}

void fill_content(const Image *image, Content content, uint64_t seed, ThreadPool *threads) {
    static const Content mix[] = {CONTENT_NOISE,      CONTENT_NOISE,    CONTENT_NOISE,
                                  CONTENT_NOISE,      CONTENT_EXTREMES, CONTENT_EXTREMES,
                                  CONTENT_FEW_VALUES, CONTENT_SMOOTH,   CONTENT_WHITE};
    if (content == CONTENT_ANY || content == CONTENT_FINITE) {
        bool avoids_extremes = content == CONTENT_FINITE && sample_is_float(image->shape.type);
        // Noise is the quickest to make, and the surest to show a sample from the wrong place.
        bool is_large = packed_bytes(image->shape) > BAND_BYTES;
        content = is_large ? CONTENT_NOISE : mix[random_below(&seed, COUNT_OF(mix))];
        if (content == CONTENT_EXTREMES && avoids_extremes)
            content = CONTENT_NOISE;
    }
    ContentJob filling = {image, content, seed,
                          divide_up(BAND_BYTES, max_size(row_bytes(image->shape), 1))};
    thread_pool_run(threads, divide_up(image->shape.height, filling.rows_per_band), fill_band,
                    &filling);
}
