// Both unfilters against rows filtered here, straight from the PNG specification.
#include <stdlib.h>

#include "codec/png/unfilter.h"
#include "cpu/runtime.h"
#include "harness/random.h"
#include "harness/test.h"

static int predict(size_t filter, int left, int above, int corner) {
    int estimate = left + above - corner, nearest = left;
    if (abs(estimate - above) < abs(estimate - nearest))
        nearest = above;
    if (abs(estimate - corner) < abs(estimate - nearest))
        nearest = corner;
    return (int[]){0, left, above, (left + above) / 2, nearest}[filter];
}

static void filter_rows(uint8_t *stream, const uint8_t *pixels, FilteredRows sizes,
                        uint64_t *random) {
    size_t step = sizes.pixel_bytes, size = sizes.row_bytes;
    for (size_t y = 0; y < sizes.rows; y++) {
        size_t filter = min_size(random_below(random, 7), 4);
        *stream++ = (uint8_t)filter;
        for (size_t x = 0, at = y * size; x < size; x++, at++) {
            int left = x >= step ? pixels[at - step] : 0, above = y ? pixels[at - size] : 0;
            int corner = y && x >= step ? pixels[at - size - step] : 0;
            *stream++ = (uint8_t)(pixels[at] - predict(filter, left, above, corner));
        }
    }
}

static void check_case(Backend backend, size_t width, size_t height, size_t pixel_bytes,
                       bool in_place, uint64_t *random) {
    const uint8_t guard = 0xa5;
    FilteredRows filtered = {NULL, width * pixel_bytes, height, pixel_bytes};
    size_t size = filtered.row_bytes, pitch = size + 1;
    uint8_t *pixels = malloc(size * height), *stream = malloc(pitch * height);
    uint8_t *apart = memset(malloc(pitch * height), guard, pitch * height);
    // Few values make the ties that Paeth's order of preference decides.
    size_t values = random_below(random, 2) ? 256 : 5;
    for (size_t i = 0; i < size * height; i++)
        pixels[i] = (uint8_t)random_below(random, values);
    filter_rows(stream, pixels, filtered, random);
    filtered.stream = stream;
    uint8_t *target = in_place ? stream + 1 : apart;
    Executor exec = {.backend = backend};
    (void)exec;
    CPU_KERNELS(&exec, png_unfilter)->unfilter(filtered, target, pitch);
    size_t y = 0;
    while (y < height && memcmp(target + y * pitch, pixels + y * size, size) == 0 &&
           apart[y * pitch + size] == guard)
        y++;
    free(pixels), free(stream), free(apart);
    CHECK_THAT(y == height, "back end %d, %zux%zu, %zu bytes a pixel: row %zu is wrong", backend,
               width, height, pixel_bytes, y);
}

TEST(png_unfilter_undoes_every_mixture_of_filters) {
    const size_t sizes[] = {1, 2, 3, 4, 6, 8}, sides[] = {1, 2, 15, 31, 32, 33, 48, 64, 97};
    uint64_t random = test_seed;
    for (Backend backend = BACKEND_PLAIN; backend <= cpu_best_backend(); backend++)
        for (size_t size = 0; size < COUNT_OF(sizes); size++)
            for (size_t x = 0; x < COUNT_OF(sides); x++)
                for (size_t y = 0; y < COUNT_OF(sides); y++)
                    check_case(backend, sides[x], sides[y], sizes[size], (x + y) % 2, &random);
}
