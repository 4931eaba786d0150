#include "cpu/extremes.h"

#include "exec/executor.h"

typedef struct {
    const Image *image;
    Extremes *extremes;
    ExtremesStart start;
} Search;

static void raise_atomically(uint64_t *shared, uint64_t value) {
    uint64_t seen = 0;
    while (seen < value && !__atomic_compare_exchange_n(shared, &seen, value, false,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static void search_band(void *context, size_t first_row, size_t end_row) {
    const Search *search = context;
    Shape shape = search->image->shape;
    Extremes found = {0};
    size_t distance = (end_row - first_row) / 2;
    for (size_t y = first_row; y + distance < end_row; y++) {
        const uint8_t *rows[] = {image_row(search->image, y),
                                 image_row(search->image, y + distance)};
        size_t done = search->start ? search->start(shape, rows, &found) : 0;
        for (size_t i = done; i < row_samples(shape); i++) {
            cover_sample(&found, shape, rows[0], i);
            cover_sample(&found, shape, rows[1], i);
        }
    }
    raise_atomically(&search->extremes->not_least, found.not_least);
    raise_atomically(&search->extremes->greatest, found.greatest);
}

void find_extremes_in_rows(Executor *exec, const Image *image, Extremes *extremes,
                           ExtremesStart start) {
    exec_for_bands(exec, image->shape.height, row_bytes(image->shape), search_band,
                   &(Search){.image = image, .extremes = extremes, .start = start});
}

static void find(Executor *exec, const Image *image, Extremes *extremes) {
    find_extremes_in_rows(exec, image, extremes, NULL);
}

const ExtremesKernels extremes_plain = {find};
