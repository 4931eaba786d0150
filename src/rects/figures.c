#include "rects/figures.h"

#include <math.h>
#include <string.h>

const FigurePart *find_part(const Figures *figures, uint32_t figure, PartKind kind) {
    const FigurePart *part = first_part(figures, figure);
    while (part && part->kind != kind)
        part = next_part(part);
    return part;
}

size_t count_labelled_keypoints(const Figures *figures, const FigurePart *part) {
    size_t count = 0;
    for (size_t i = 0; i < part->count; i += 2)
        count += points_of(figures, part)[i + 1].x > 0;
    return count;
}

bool add_point(Figures *figures, double x, double y, Report *report) {
    return fabs(x) <= FARTHEST_POINT && fabs(y) <= FARTHEST_POINT &&
           ARRAY_APPEND(figures->points, ((Point){(float)x, (float)y}), report);
}

void end_part(Figures *figures, PartKind kind, Report *report) {
    size_t first = 0;
    if (figures->parts.count) {
        FigurePart last = figures->parts.items[figures->parts.count - 1];
        first = last.first + last.count;
    }
    size_t count = figures->points.count - first;
    if (kind == PART_MASK || kind == PART_KEYPOINTS)
        count -= count % 2;
    if (count < (kind == PART_POLYGON ? 3 : 2) ||
        !ARRAY_APPEND(
            figures->parts,
            ((FigurePart){.first = first, .count = (uint32_t)count, .kind = (uint8_t)kind}),
            report))
        count = 0;
    figures->points.count = first + count;
}

uint32_t end_figure(Figures *figures) {
    size_t end = figures->parts.count, first = end;
    while (first && !figures->parts.items[first - 1].is_last)
        first--;
    if (first == end)
        return NO_FIGURE;
    figures->parts.items[end - 1].is_last = true;
    return (uint32_t)first + 1;
}

void append_figures(Figures *to, const Figures *from, Report *report) {
    if (!from->parts.count || !ARRAY_RESERVE(to->parts, from->parts.count, report) ||
        !ARRAY_RESERVE(to->points, from->points.count, report))
        return;
    for (size_t i = 0; i < from->parts.count; i++) {
        FigurePart *part = &to->parts.items[to->parts.count++];
        *part = from->parts.items[i];
        part->first += to->points.count;
    }
    memcpy(to->points.items + to->points.count, from->points.items,
           from->points.count * sizeof(Point));
    to->points.count += from->points.count;
}

void shift_figures(Figures *figures, double right, double down) {
    for (size_t i = 0; i < figures->parts.count; i++) {
        const FigurePart *part = &figures->parts.items[i];
        Point *points = figures->points.items + part->first;
        for (size_t k = 0; k < part->count; k += part->kind == PART_KEYPOINTS ? 2 : 1)
            points[k] = (Point){(float)(points[k].x + right), (float)(points[k].y + down)};
    }
}

void figures_release(Figures *figures) {
    free(figures->parts.items);
    free(figures->points.items);
    *figures = (Figures){0};
}

bool figure_bounds(const Figures *figures, uint32_t figure, double edges[4]) {
    Point least = {INFINITY, INFINITY}, most = {-INFINITY, -INFINITY};
    for (const FigurePart *part = first_part(figures, figure); part; part = next_part(part)) {
        const Point *at = points_of(figures, part), *end = at + part->count;
        for (; at < end; at += part->kind == PART_KEYPOINTS ? 2 : 1) {
            if (part->kind == PART_KEYPOINTS && !is_visible(at))
                continue;
            least = (Point){at->x < least.x ? at->x : least.x, at->y < least.y ? at->y : least.y};
            most = (Point){at->x > most.x ? at->x : most.x, at->y > most.y ? at->y : most.y};
        }
    }
    edges[0] = least.x, edges[1] = least.y, edges[2] = most.x, edges[3] = most.y;
    return least.x <= most.x;
}

double figure_area(const Figures *figures, uint32_t figure) {
    double area = 0;
    for (const FigurePart *part = first_part(figures, figure); part; part = next_part(part)) {
        const Point *at = points_of(figures, part);
        double twice = 0;
        for (size_t i = 0, k = part->count - 1; part->kind == PART_POLYGON && i < part->count;
             k = i++)
            twice += (double)at[k].x * (double)at[i].y - (double)at[i].x * (double)at[k].y;
        area += fabs(twice) / 2;
        for (size_t i = 0; part->kind == PART_MASK && i < part->count; i += 2)
            area += (double)(at[i + 1].x - at[i].x) * (double)(at[i + 1].y - at[i].y);
    }
    return area;
}
