#include "rects/pixel_runs.h"

#include <math.h>

enum {
    // pycocotools traces an outline on a grid that is this many times finer than the pixels.
    FINE_STEPS = 5,
    // An outline enters a column of pixels where it steps past this fine column of it.
    MIDDLE_STEP = FINE_STEPS / 2,
};

typedef struct {
    int64_t x, y;
} FinePoint;

typedef struct {
    const double *unit;
    int64_t width, height;
    ARRAY_OF(uint64_t) crossings; // These have the form of a run's ends.
    PixelRuns *runs;
    Report *report;
} Filler;

static uint64_t position(int64_t column, int64_t row) {
    return (uint64_t)column << 32 | (uint64_t)row;
}

static bool check_run_count(size_t count, Report *report) {
    return count <= MAX_PIXEL_RUNS ||
           fail(report,
                "a polygon or mask is cut into more than %d runs of pixels; correct it, or add "
                "--overlap boxes",
                MAX_PIXEL_RUNS);
}

// An odd number of tenths lies exactly between two fine steps. The float that holds it may have
// fallen to either side, so the number that the file had is restored first.
static int64_t fine_step(float coordinate, double unit) {
    double value = coordinate, tenths = round(10 * value) / 10;
    value = ((float)tenths == coordinate ? tenths : value) * unit;
    return (int64_t)(FINE_STEPS * fmin(fmax(value, -FARTHEST_POINT), FARTHEST_POINT) + 0.5);
}

static FinePoint fine_point(const Filler *filler, Point point) {
    return (FinePoint){.x = fine_step(point.x, filler->unit[0]),
                       .y = fine_step(point.y, filler->unit[1])};
}

static int64_t along(int64_t start, double slope, int64_t steps) {
    return (int64_t)((double)start + slope * (double)steps + 0.5);
}

// These two return the fine row in which an edge steps from the fine column `x` to the next one. A
// shallow edge is traced from its left end, and a steep one from its top.
static int64_t row_of_shallow_edge(FinePoint left, double slope, int64_t x) {
    return along(left.y, slope, x - left.x + (slope < 0));
}

static int64_t row_of_steep_edge(FinePoint top, double slope, int64_t x) {
    int64_t steps = (int64_t)(((double)(x - top.x) + 0.5) / slope);
    while ((along(top.x, slope, steps) > x) == (slope > 0))
        steps--;
    while ((along(top.x, slope, steps + 1) > x) != (slope > 0))
        steps++;
    return top.y + steps;
}

// Returns the first pixel whose middle step is not before `step`, from 0 to `side`.
static int64_t pixel_from(int64_t step, int64_t side) {
    return clamp_edge((step - MIDDLE_STEP + FINE_STEPS - 1) / FINE_STEPS, 0, side);
}

static void cross_edge(Filler *filler, FinePoint a, FinePoint b) {
    FinePoint left = a.x < b.x ? a : b, right = a.x < b.x ? b : a, top = a.y < b.y ? a : b;
    int64_t first = pixel_from(left.x, filler->width), end = pixel_from(right.x, filler->width);
    size_t count = (size_t)(end - first);
    if (!count ||
        !check_run_count(filler->runs->count + (filler->crossings.count + count) / 2,
                         filler->report) ||
        !ARRAY_RESERVE(filler->crossings, count, filler->report))
        return;
    double across = (double)(right.x - left.x), down = (double)(right.y - left.y);
    bool is_shallow = across >= fabs(down);
    double slope = is_shallow ? down / across : across / down;
    for (int64_t column = first; column < end; column++) {
        int64_t x = FINE_STEPS * column + MIDDLE_STEP;
        int64_t y =
            is_shallow ? row_of_shallow_edge(left, slope, x) : row_of_steep_edge(top, slope, x);
        filler->crossings.items[filler->crossings.count++] =
            position(column, pixel_from(y, filler->height));
    }
}

// This also compares runs, by their starts.
static int compare_positions(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

// A closed outline crosses each column an even number of times, and each pair encloses a run.
static void fill_polygon(Filler *filler, const Point *points, size_t count) {
    filler->crossings.count = 0;
    FinePoint from = fine_point(filler, points[count - 1]);
    for (size_t i = 0; i < count && !failed(filler->report); i++) {
        FinePoint to = fine_point(filler, points[i]);
        cross_edge(filler, from, to);
        from = to;
    }
    uint64_t *crossings = filler->crossings.items;
    size_t pairs = filler->crossings.count / 2;
    PixelRuns *runs = filler->runs;
    if (!pairs || failed(filler->report) || !ARRAY_RESERVE(*runs, pairs, filler->report))
        return;
    qsort(crossings, 2 * pairs, sizeof *crossings, compare_positions);
    for (size_t i = 0; i < pairs; i++)
        runs->items[runs->count++] =
            (PixelRun){.start = crossings[2 * i], .end = crossings[2 * i + 1]};
}

static void fill_mask(Filler *filler, const Point *corners, size_t count) {
    PixelRuns *runs = filler->runs;
    for (const Point *at = corners; at < corners + count; at += 2) {
        Area area = area_within(
            (Area){(int64_t)at[0].x, (int64_t)at[0].y, (int64_t)at[1].x, (int64_t)at[1].y},
            (Area){0, 0, filler->width, filler->height});
        size_t columns = area_is_empty(area) ? 0 : (size_t)(area.right - area.left);
        if (!check_run_count(runs->count + columns, filler->report) ||
            !ARRAY_RESERVE(*runs, columns, filler->report))
            return;
        for (int64_t x = area.left; x < area.left + (int64_t)columns; x++)
            runs->items[runs->count++] =
                (PixelRun){.start = position(x, area.top), .end = position(x, area.bottom)};
    }
}

// The parts of a figure may overlap, and cover what any of them covers.
static void unite(PixelRuns *runs) {
    bool is_sorted = true;
    for (size_t i = 1; i < runs->count; i++)
        is_sorted &= runs->items[i - 1].start <= runs->items[i].start;
    if (!is_sorted)
        qsort(runs->items, runs->count, sizeof *runs->items, compare_positions);
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++) {
        PixelRun run = runs->items[i];
        if (!kept || run.start > runs->items[kept - 1].end)
            runs->items[kept++] = run;
        else if (run.end > runs->items[kept - 1].end)
            runs->items[kept - 1].end = run.end;
    }
    runs->count = kept;
}

bool fill_figure(InputFigure from, Shape shape, PixelRuns *runs, Report *report) {
    const Figures *figures = from.figures;
    Filler filler = {.unit = from.unit,
                     .width = shape.width ? (int64_t)shape.width : (int64_t)FARTHEST_POINT,
                     .height = shape.height ? (int64_t)shape.height : (int64_t)FARTHEST_POINT,
                     .runs = runs,
                     .report = report};
    for (const FigurePart *part = first_part(figures, from.figure); part; part = next_part(part))
        if (part->kind == PART_POLYGON)
            fill_polygon(&filler, points_of(figures, part), part->count);
        else if (part->kind == PART_MASK)
            fill_mask(&filler, points_of(figures, part), part->count);
    free(filler.crossings.items);
    unite(runs);
    return !failed(report);
}

uint64_t count_pixels(const PixelRuns *runs) {
    uint64_t pixels = 0;
    for (size_t i = 0; i < runs->count; i++)
        pixels += runs->items[i].end - runs->items[i].start;
    return pixels;
}

uint64_t count_shared_pixels(const PixelRuns *a, const PixelRuns *b) {
    uint64_t pixels = 0;
    for (size_t i = 0, k = 0; i < a->count && k < b->count;) {
        PixelRun one = a->items[i], other = b->items[k];
        uint64_t start = one.start > other.start ? one.start : other.start;
        uint64_t end = one.end < other.end ? one.end : other.end;
        pixels += end > start ? end - start : 0;
        i += one.end == end;
        k += other.end == end;
    }
    return pixels;
}
