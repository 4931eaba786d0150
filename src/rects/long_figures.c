#include "rects/long_figures.h"

// Without an index, cutting a figure into tiles takes time by its points times its tiles. A figure
// is indexed if its points times the square of its side reach MIN_COST.
enum {
    MIN_POINTS = 32,
    MIN_COST = 1 << 23,
};

static Bounds point_bounds(const void *points, size_t index) {
    Point point = ((const Point *)points)[index];
    return bounds_of_point(point.x, point.y);
}

bool long_figures_add(LongFigures *index, const Figures *figures, uint32_t figure, double side,
                      Report *report) {
    const FigurePart *first = first_part(figures, figure);
    size_t points = 0, parts = 0;
    bool has_lines = false;
    for (const FigurePart *part = first; part; part = next_part(part)) {
        if ((part->kind != PART_POLYGON && part->kind != PART_LINE) || part->is_oriented_box)
            return true;
        points += part->count, parts++;
        has_lines |= part->kind == PART_LINE;
    }
    if (points < MIN_POINTS || (double)points * side * side < MIN_COST)
        return true;
    if (!ARRAY_RESERVE(*index, 1, report))
        return false;
    LongFigure *added = &index->items[index->count++];
    *added =
        (LongFigure){.figure = figure, .part_count = parts, .has_lines = has_lines, .size = NAN};
    return bounds_tree_of_chain(&added->tree, points_of(figures, first), points, point_bounds,
                                report);
}

static int compare_figures(const void *a, const void *b) {
    uint32_t first = ((const LongFigure *)a)->figure, second = ((const LongFigure *)b)->figure;
    return (first > second) - (first < second);
}

void long_figures_sort(LongFigures *index) {
    if (index->count)
        qsort(index->items, index->count, sizeof *index->items, compare_figures);
}

LongFigure *long_figures_find(const LongFigures *index, uint32_t figure) {
    return index->count ? bsearch(&(LongFigure){.figure = figure}, index->items, index->count,
                                  sizeof *index->items, compare_figures)
                        : NULL;
}

void long_figures_release(LongFigures *index) {
    for (size_t i = 0; i < index->count; i++)
        bounds_tree_release(&index->items[i].tree);
    free(index->items);
    *index = (LongFigures){0};
}

// Points are counted as in `from->points`.
typedef struct {
    const Figures *from;
    const FigurePart *parts;
    size_t part_count;
    const FigurePart *open; // the part that is being copied, or NULL
    size_t copied_end;      // the point after the last that was copied
    Figures *to;
    Report *report;
} Abridger;

static void copy_point(Abridger *abridger, size_t point) {
    if (point >= abridger->copied_end)
        (void)ARRAY_APPEND(abridger->to->points, abridger->from->points.items[point],
                           abridger->report);
    abridger->copied_end = point + 1;
}

static void close_part(Abridger *abridger) {
    const FigurePart *part = abridger->open;
    if (!part)
        return;
    copy_point(abridger, part->first + part->count - 1);
    end_part(abridger->to, part->kind, abridger->report);
}

static int compare_with_part(const void *point, const void *untyped_part) {
    const FigurePart *part = untyped_part;
    size_t at = *(const size_t *)point;
    return (at >= part->first + part->count) - (at < part->first);
}

// A part that keeps any point also keeps its first and its last.
static void keep_point(Abridger *abridger, size_t place) {
    size_t point = abridger->parts->first + place;
    if (!abridger->open || compare_with_part(&point, abridger->open) != 0) {
        close_part(abridger);
        abridger->open = bsearch(&point, abridger->parts, abridger->part_count, sizeof(FigurePart),
                                 compare_with_part);
        copy_point(abridger, abridger->open->first);
    }
    copy_point(abridger, point);
}

// A stretch that keeps to a rectangle outside the window becomes the straight line between its
// ends. That keeps to the rectangle too, so nothing changes inside the window.
static void keep_range(void *context, size_t first, size_t end, bool is_near) {
    for (size_t i = first; i < (is_near ? end : first + 1); i++)
        keep_point(context, i);
    keep_point(context, end - 1);
}

uint32_t abridge_figure(const LongFigure *own, const Figures *figures, Bounds window, Figures *to,
                        Report *report) {
    Abridger abridger = {.from = figures,
                         .parts = first_part(figures, own->figure),
                         .part_count = own->part_count,
                         .to = to,
                         .report = report};
    bounds_tree_walk(&own->tree, window, keep_range, &abridger);
    close_part(&abridger);
    return end_figure(to);
}
