#include "rects/stencils.h"

#include <math.h>

#include "rects/keypoint_pairs.h"

enum {
    DOT_VERTICES = 12,
};

// This is COCO's skeleton of a person. It is used for poses that have 17 keypoints and no skeleton
// of their own.
static const char person_bones[] = "16 14 14 12 17 15 15 13 12 13 6 12 7 13 6 7 6 8 7 9 8 10 9 11 "
                                   "2 3 1 2 1 3 2 4 3 5 4 6 5 7";

// Each edge flips the bit below it in every column whose centre it crosses. Carrying the flips down
// the rows then fills 32 columns at a time.
typedef struct {
    Area area, touched;
    size_t pitch;
    uint32_t *words, *flips;
} Cutter;

static bool is_stroked(const FigurePart *part) {
    return part->kind == PART_LINE || part->kind == PART_KEYPOINTS;
}

static double dot_radius(const Cutouts *cutouts) {
    return cutouts->stroke_width + 1.5;
}

void add_cutout(Cutouts *cutouts, Cutout cutout, Shape shape, Report *report) {
    const FigurePart *part = first_part(&cutouts->figures, cutout.figure);
    while (part && is_stroked(part) != cutout.is_stroked)
        part = next_part(part);
    double edges[4], margin = cutout.is_stroked ? dot_radius(cutouts) : 0;
    if (!part || !figure_bounds(&cutouts->figures, cutout.figure, edges))
        return;
    cutout.area =
        area_within((Area){(int64_t)floor(edges[0] - margin), (int64_t)floor(edges[1] - margin),
                           (int64_t)ceil(edges[2] + margin), (int64_t)ceil(edges[3] + margin)},
                    area_of_image(shape));
    if (!area_is_empty(cutout.area))
        (void)ARRAY_APPEND(cutouts->cutouts, cutout, report);
}

void cutouts_release(Cutouts *cutouts) {
    figures_release(&cutouts->figures);
    free(cutouts->cutouts.items);
}

// Returns the first pixel whose centre is not before `coordinate`. The pixel is clamped to the
// range from `from` to `to`, and counted from `from`.
static int64_t first_pixel(double coordinate, int64_t from, int64_t to) {
    double centre = coordinate - 0.5;
    int64_t pixel = (int64_t)centre;
    return clamp_edge(pixel + ((double)pixel < centre), from, to) - from;
}

static void flip_below(Cutter *cutter, Point a, Point b) {
    if (b.x < a.x) {
        Point first = b;
        b = a, a = first;
    }
    Area area = cutter->area, *touched = &cutter->touched;
    int64_t left = first_pixel(a.x, area.left, area.right),
            right = first_pixel(b.x, area.left, area.right);
    if (left == right)
        return;
    touched->left = left < touched->left ? left : touched->left;
    touched->right = right > touched->right ? right : touched->right;
    double slope = ((double)b.y - (double)a.y) / ((double)b.x - (double)a.x);
    for (int64_t x = left; x < right; x++) {
        int64_t y = first_pixel((double)a.y + slope * ((double)(area.left + x) + 0.5 - (double)a.x),
                                area.top, area.bottom);
        touched->top = y < touched->top ? y : touched->top;
        touched->bottom = y > touched->bottom ? y : touched->bottom;
        if (y < area.bottom - area.top)
            cutter->flips[(size_t)y * cutter->pitch + (size_t)x / STENCIL_WORD_BITS] ^=
                1u << x % STENCIL_WORD_BITS;
    }
}

// Adds what the flips so far enclose, and clears them.
static void fill(Cutter *cutter) {
    Area touched = cutter->touched;
    int64_t rows = cutter->area.bottom - cutter->area.top;
    for (int64_t word = touched.left / STENCIL_WORD_BITS; word * STENCIL_WORD_BITS < touched.right;
         word++) {
        uint32_t inside = 0;
        for (int64_t y = touched.top; y <= touched.bottom && y < rows; y++) {
            size_t at = (size_t)y * cutter->pitch + (size_t)word;
            inside ^= cutter->flips[at];
            cutter->flips[at] = 0;
            cutter->words[at] |= inside;
        }
    }
    cutter->touched = (Area){INT32_MAX, INT32_MAX, 0, 0};
}

static void cut_polygon(Cutter *cutter, const Point *points, size_t count) {
    for (size_t i = 0, k = count - 1; i < count; k = i++)
        flip_below(cutter, points[k], points[i]);
    fill(cutter);
}

static void cut_mask(Cutter *cutter, const Point *corners, size_t count) {
    for (const Point *at = corners; at < corners + count; at += 2) {
        flip_below(cutter, at[0], (Point){at[1].x, at[0].y});
        flip_below(cutter, (Point){at[0].x, at[1].y}, at[1]);
    }
    fill(cutter);
}

static void cut_dot(Cutter *cutter, Point centre, double radius) {
    static const float sines[DOT_VERTICES] = {0, .5f,  .866f,  1,  .866f,  .5f,
                                              0, -.5f, -.866f, -1, -.866f, -.5f};
    Point corners[DOT_VERTICES];
    for (size_t i = 0; i < DOT_VERTICES; i++)
        corners[i] =
            (Point){centre.x + (float)radius * sines[(i + DOT_VERTICES / 4) % DOT_VERTICES],
                    centre.y + (float)radius * sines[i]};
    cut_polygon(cutter, corners, DOT_VERTICES);
}

static void cut_segment(Cutter *cutter, Point a, Point b, double width) {
    float dx = b.x - a.x, dy = b.y - a.y, length = sqrtf(dx * dx + dy * dy);
    if (length == 0)
        return;
    Point side = {-dy * (float)width / 2 / length, dx * (float)width / 2 / length};
    cut_polygon(cutter,
                (Point[]){{a.x + side.x, a.y + side.y},
                          {b.x + side.x, b.y + side.y},
                          {b.x - side.x, b.y - side.y},
                          {a.x - side.x, a.y - side.y}},
                4);
}

static void cut_pose(Cutter *cutter, const Cutouts *cutouts, const Point *keypoints, size_t count,
                     const char *bones) {
    if (!bones)
        bones = count == PERSON_KEYPOINTS ? person_bones : "";
    for (char *end = NULL; end != bones;) {
        bones = end ? end : bones;
        size_t from = (size_t)clamp_edge((int64_t)strtoul(bones, &end, 10), 0, INT32_MAX) - 1;
        size_t to = (size_t)clamp_edge((int64_t)strtoul(end, &end, 10), 0, INT32_MAX) - 1;
        if (from < count && to < count && is_visible(&keypoints[2 * from]) &&
            is_visible(&keypoints[2 * to]))
            cut_segment(cutter, keypoints[2 * from], keypoints[2 * to], cutouts->stroke_width);
    }
    for (size_t i = 0; i < count; i++)
        if (is_visible(&keypoints[2 * i]))
            cut_dot(cutter, keypoints[2 * i], dot_radius(cutouts));
}

void cut_stencil(const Cutouts *cutouts, const Cutout *cutout, Area area, uint32_t *words,
                 uint32_t *scratch) {
    Cutter cutter = {.area = area,
                     .touched = {INT32_MAX, INT32_MAX, 0, 0},
                     .pitch = stencil_pitch(area),
                     .words = words,
                     .flips = scratch};
    memset(words, 0, stencil_words(area) * sizeof *words);
    for (const FigurePart *part = first_part(&cutouts->figures, cutout->figure); part;
         part = next_part(part)) {
        const Point *points = points_of(&cutouts->figures, part);
        if (is_stroked(part) != cutout->is_stroked)
            continue;
        if (part->kind == PART_POLYGON)
            cut_polygon(&cutter, points, part->count);
        else if (part->kind == PART_MASK)
            cut_mask(&cutter, points, part->count);
        else if (part->kind == PART_KEYPOINTS)
            cut_pose(&cutter, cutouts, points, part->count / 2, cutout->bones);
        for (size_t i = 1; part->kind == PART_LINE && i < part->count; i++)
            cut_segment(&cutter, points[i - 1], points[i], cutouts->stroke_width);
    }
}
