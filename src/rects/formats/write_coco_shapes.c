#include "rects/formats/write_coco_shapes.h"

#include <math.h>

#include "rects/formats/coco_writer.h"
#include "rects/formats/run_lengths.h"

enum {
    POINT_DECIMALS = 2, // follow_figure rounds points to hundredths
};

// Rounding four corners to hundredths changes no length by more than this many pixels.
#define MAX_CORNER_ERROR 0.03

static void put_point(Point point, bool is_first, FILE *out) {
    if (!is_first)
        fputc_unlocked(',', out);
    put_number(point.x, POINT_DECIMALS, out);
    fputc_unlocked(',', out);
    put_number(point.y, POINT_DECIMALS, out);
}

static void put_polygons(const Figures *figures, const FigurePart *first, FILE *out) {
    fputc_unlocked('[', out);
    for (const FigurePart *part = first; part; part = next_part(part)) {
        if (part->kind != PART_POLYGON)
            continue;
        fputs_unlocked(part == first ? "[" : ",[", out);
        for (size_t i = 0; i < part->count; i++)
            put_point(points_of(figures, part)[i], i == 0, out);
        fputc_unlocked(']', out);
    }
    fputc_unlocked(']', out);
}

// Nothing is written that could not be read again.
static bool check_limit(size_t count, int limit, const char *things, Span image_name,
                        Report *report) {
    return count <= (size_t)limit ||
           fail(report,
                "a shape of %.*s would have more than %d %s, which could not be read again; make "
                "smaller results, or add --no-shapes",
                QUOTED(image_name), limit, things);
}

static size_t count_vertices(const FigurePart *first) {
    size_t count = 0;
    for (const FigurePart *part = first; part; part = next_part(part))
        count += part->kind == PART_POLYGON ? part->count : 0;
    return count;
}

static void put_mask(const Figures *figures, uint32_t figure, const SetImage *image, Span name,
                     bool compresses, FILE *out, Report *report) {
    RunLengths runs = {0};
    if (check_limit(max_size(image->width, image->height), MAX_MASK_SIDE, "pixels a side", name,
                    report) &&
        run_lengths_of(figures, figure, (int64_t)image->width, (int64_t)image->height, &runs,
                       report) &&
        check_limit(runs.count, MAX_MASK_RUNS, "runs", name, report)) {
        fprintf(out, "{\"size\":[%zu,%zu],\"counts\":%c", image->height, image->width,
                compresses ? '"' : '[');
        if (compresses)
            put_packed_run_lengths(&runs, out);
        for (size_t i = 0; i < runs.count && !compresses; i++)
            fprintf(out, "%s%lld", i ? "," : "", (long long)runs.items[i]);
        fputs_unlocked(compresses ? "\"}" : "]}", out);
    }
    free(runs.items);
}

void put_segmentation(const BoxSet *set, uint32_t figure, const SetImage *image, Span old,
                      FILE *out, Report *report) {
    const Figures *figures = &set->figures;
    Span name = names_text(&set->names, image->name);
    const FigurePart *polygon = find_part(figures, figure, PART_POLYGON);
    // A mask that has no pixels stays a mask, since pycocotools cannot score an empty list.
    bool is_mask = find_part(figures, figure, PART_MASK) || span_has(old, '{');
    if (!polygon && is_mask && image->width && image->height)
        put_mask(figures, figure, image, name, json_is_text(json_member_of(old, "counts")), out,
                 report);
    else if (check_limit(count_vertices(polygon), MAX_VERTICES, "vertices", name, report))
        put_polygons(figures, polygon, out);
}

void put_coco_keypoints(const Figures *figures, const FigurePart *part, FILE *out) {
    const Point *points = points_of(figures, part);
    fputc_unlocked('[', out);
    for (size_t i = 0; i < part->count; i += 2) {
        put_point(points[i], i == 0, out);
        fputc_unlocked(',', out);
        put_number(points[i + 1].x, PIXEL_DECIMALS, out);
    }
    fputc_unlocked(']', out);
}

static double distance(Point a, Point b) {
    return hypot((double)a.x - (double)b.x, (double)a.y - (double)b.y);
}

// Scaling, flipping and transposing give the old angle or its negative, plus right angles. Such an
// angle is exact, so it is preferred to the one that rounded corners give.
static double exact_angle(double degrees, double old_degrees, double length) {
    double tolerance = MAX_CORNER_ERROR / fmax(length, MAX_CORNER_ERROR) * 180 / M_PI;
    double errors[] = {remainder(degrees - old_degrees, 90), remainder(degrees + old_degrees, 90)};
    double error = errors[fabs(errors[1]) < fabs(errors[0])];
    degrees = round((fabs(error) <= tolerance ? degrees - error : degrees) * 1e4) / 1e4;
    return fmod(degrees + 720, 360);
}

bool turned_box_of(const Figures *figures, const FigurePart *part, double old_degrees,
                   TurnedBox *turned) {
    const Point *at = points_of(figures, part);
    if (part->count != 4)
        return false;
    double widths[] = {distance(at[0], at[1]), distance(at[3], at[2])},
           heights[] = {distance(at[1], at[2]), distance(at[0], at[3])};
    if (fabs(widths[0] - widths[1]) > MAX_CORNER_ERROR ||
        fabs(heights[0] - heights[1]) > MAX_CORNER_ERROR ||
        fabs(distance(at[0], at[2]) - distance(at[1], at[3])) > MAX_CORNER_ERROR)
        return false;
    double width = (widths[0] + widths[1]) / 2, height = (heights[0] + heights[1]) / 2;
    double centre_x = 0, centre_y = 0;
    for (size_t i = 0; i < 4; i++)
        centre_x += (double)at[i].x / 4, centre_y += (double)at[i].y / 4;
    // A flip reverses the order of the corners. The top edge then runs from the second to the
    // first.
    double across = (double)at[1].x - (double)at[0].x, down = (double)at[1].y - (double)at[0].y;
    double sign =
        across * (double)(at[2].y - at[1].y) < down * (double)(at[2].x - at[1].x) ? -1 : 1;
    double bbox[] = {centre_x - width / 2, centre_y - height / 2, width, height};
    for (size_t i = 0; i < 4; i++)
        turned->bbox[i] = round(bbox[i] * 100) / 100;
    turned->degrees =
        exact_angle(atan2(sign * down, sign * across) * 180 / M_PI, old_degrees, width);
    return true;
}

void put_corners(const Figures *figures, const FigurePart *part, FILE *out) {
    const Point *points = points_of(figures, part);
    for (size_t i = 0; i < 2 * (size_t)part->count; i++) {
        fputc_unlocked(i ? ',' : '[', out);
        put_number(i % 2 ? points[i / 2].y : points[i / 2].x, POINT_DECIMALS, out);
    }
    fputc_unlocked(']', out);
}

// Ultralytics' first side is the box's height, and its second the width, whose angle is in radians.
void put_centre_and_angle(const Figures *figures, const FigurePart *part, FILE *out) {
    const Point *at = points_of(figures, part);
    double across = at[1].x - at[2].x, down = at[1].y - at[2].y;
    const double values[] = {(at[0].x + at[2].x) / 2, (at[0].y + at[2].y) / 2, hypot(across, down),
                             hypotf(at[0].x - at[1].x, at[0].y - at[1].y), atan2(down, across)};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        fputc_unlocked(i ? ',' : '[', out);
        put_number(values[i], PIXEL_DECIMALS, out);
    }
    fputc_unlocked(']', out);
}
