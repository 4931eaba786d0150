#include <math.h>

#include "../tests/unit/harness/random.h"
#include "base/timer.h"
#include "harness/bench.h"
#include "rects/group.h"

enum {
    RUNS = 5,
};

// Clusters lie equally dense at any count. Their boxes stray by up to a quarter of their size, so
// that many are alike only through others.
static void scatter(RectList *rects, size_t count, size_t clusters) {
    size_t field = (size_t)(150 * sqrt((double)clusters));
    uint64_t random = 1;
    for (rects->count = 0; rects->count < count; rects->count++) {
        uint64_t cluster = random_below(&random, clusters);
        size_t side = 40 + random_below(&cluster, 80);
        int64_t x = (int64_t)(random_below(&cluster, field) + random_below(&random, side / 4));
        int64_t y = (int64_t)(random_below(&cluster, field) + random_below(&random, side / 4));
        int64_t width = (int64_t)(side + random_below(&random, side / 4));
        int64_t height = (int64_t)(side + random_below(&random, side / 4));
        rects->items[rects->count] = (Rect){.area = {x, y, x + width, y + height},
                                            .score = NAN,
                                            .class_number = 0,
                                            .track = NO_TRACK,
                                            .members = 1};
    }
}

static double least_ms(size_t count, size_t clusters) {
    Report report = {0};
    RectList rects = {0};
    double least = INFINITY;
    for (size_t run = 0; run < RUNS && ARRAY_RESERVE(rects, count, &report); run++) {
        scatter(&rects, count, clusters);
        double start = monotonic_ms();
        group_rects(&rects, 1, DEFAULT_EPS, &report);
        least = fmin(least, monotonic_ms() - start);
        rects.count = 0;
    }
    free(rects.items);
    bench_require(&report);
    return least;
}

static void compare(const char *layout, size_t few_clusters, size_t many_clusters) {
    double few = least_ms(100000, few_clusters), many = least_ms(1000000, many_clusters);
    bench_figure((Figure){.value = many, .unit = "ms"}, "grouping 1,000,000 boxes, %s", layout);
    bench_figure((Figure){.value = many / few, .unit = "x", .at_most = 15},
                 "the same, over the time of 100,000");
}

BENCHMARK(grouprects) {
    if (!bench_uses(ON_ONE_THREAD))
        return;
    compare("10 to a cluster", 10000, 100000);
    compare("in 1,000 clusters", 1000, 1000);
}
