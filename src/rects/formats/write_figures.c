#include "rects/formats/write_figures.h"

#include "rects/formats/number.h"
#include "rects/formats/number_text.h"
#include "rects/formats/run_lengths.h"

enum {
    POINT_DECIMALS = 2, // follow_figure rounds points to hundredths
};

static void add_number(yajl_gen json, double value, int decimals) {
    char text[NUMBER_BYTES];
    rounded_text(value, decimals, text);
    yajl_gen_number(json, text, strlen(text));
}

static void add_coordinates(yajl_gen json, Point point) {
    add_number(json, point.x, POINT_DECIMALS);
    add_number(json, point.y, POINT_DECIMALS);
}

static void add_polygons(yajl_gen json, const Figures *figures, const FigurePart *part) {
    json_key(json, "segmentation");
    yajl_gen_array_open(json);
    for (; part && part->kind == PART_POLYGON; part = next_part(part)) {
        yajl_gen_array_open(json);
        for (size_t i = 0; i < part->count; i++)
            add_coordinates(json, points_of(figures, part)[i]);
        yajl_gen_array_close(json);
    }
    yajl_gen_array_close(json);
}

static bool add_run_lengths(yajl_gen json, const Figures *figures, const FigurePart *part,
                            const SetImage *image) {
    RunLengths runs = {0};
    bool is_whole = run_lengths_of(figures, part, (int64_t)image->width, (int64_t)image->height,
                                   &runs, &(Report){0});
    json_key(json, "segmentation");
    yajl_gen_map_open(json);
    json_key(json, "size");
    yajl_gen_array_open(json);
    json_count(json, NULL, image->height);
    json_count(json, NULL, image->width);
    yajl_gen_array_close(json);
    json_key(json, "counts");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < runs.count; i++)
        json_count(json, NULL, (size_t)runs.items[i]);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
    free(runs.items);
    return is_whole;
}

static void add_keypoints(yajl_gen json, const Figures *figures, const FigurePart *part) {
    size_t labelled = 0;
    json_key(json, "keypoints");
    yajl_gen_array_open(json);
    for (const Point *at = points_of(figures, part), *end = at + part->count; at < end; at += 2) {
        add_coordinates(json, at[0]);
        add_number(json, at[1].x, PIXEL_DECIMALS);
        labelled += at[1].x > 0;
    }
    yajl_gen_array_close(json);
    json_count(json, "num_keypoints", labelled);
}

bool add_coco_figure(yajl_gen json, const BoxSet *set, const Box *box, const SetImage *image) {
    const Figures *figures = &set->figures;
    const FigurePart *polygon = find_part(figures, box->figure, PART_POLYGON),
                     *mask = find_part(figures, box->figure, PART_MASK),
                     *keypoints = find_part(figures, box->figure, PART_KEYPOINTS);
    if (keypoints)
        add_keypoints(json, figures, keypoints);
    if (polygon)
        add_polygons(json, figures, polygon);
    return polygon || !mask || !image->width || !image->height ||
           add_run_lengths(json, figures, mask, image);
}

void add_coco_skeleton(yajl_gen json, const BoxSet *set, const SetClass *category) {
    if (category->keypoint_names != NO_NAME) {
        json_key(json, "keypoints");
        yajl_gen_array_open(json);
        for (Span rest = names_text(&set->names, category->keypoint_names); rest.length;) {
            Span name = take_until(&rest, '\n');
            yajl_gen_string(json, (const unsigned char *)name.start, name.length);
        }
        yajl_gen_array_close(json);
    }
    if (category->bones == NO_NAME)
        return;
    json_key(json, "skeleton");
    yajl_gen_array_open(json);
    double from, to;
    for (Span rest = names_text(&set->names, category->bones);
         parse_number(take_until(&rest, '\n'), &from) &&
         parse_number(take_until(&rest, '\n'), &to) && is_whole(from) && is_whole(to);) {
        yajl_gen_array_open(json);
        add_number(json, from, 1);
        add_number(json, to, 1);
        yajl_gen_array_close(json);
    }
    yajl_gen_array_close(json);
}

static void put_fractions(double x, double y, const SetImage *image, FILE *out) {
    fprintf(out, " %s %s",
            rounded_text(x / (double)image->width, FRACTION_DECIMALS, (char[NUMBER_BYTES]){0}),
            rounded_text(y / (double)image->height, FRACTION_DECIMALS, (char[NUMBER_BYTES]){0}));
}

static void put_keypoints(const BoxSet *set, const Box *box, const SetImage *image, FILE *out) {
    static const Point unlabelled[2];
    const FigurePart *part = find_part(&set->figures, box->figure, PART_KEYPOINTS);
    for (size_t i = 0; i < set->keypoint_count; i++) {
        const Point *at =
            part && 2 * i < part->count ? points_of(&set->figures, part) + 2 * i : unlabelled;
        put_fractions(at->x, at->y, image, out);
        if (set->keypoint_values == 3)
            fprintf(out, " %s", rounded_text(at[1].x, PIXEL_DECIMALS, (char[NUMBER_BYTES]){0}));
    }
}

// A row holds only one polygon, so each further one is joined to the first by a line that goes
// there and back.
static void put_polygon(const BoxSet *set, const Box *box, const SetImage *image, FILE *out) {
    const FigurePart *first = find_part(&set->figures, box->figure, PART_POLYGON);
    for (size_t i = 0; !first && i < 4; i++)
        put_fractions(i == 1 || i == 2 ? box->right : box->left, i < 2 ? box->top : box->bottom,
                      image, out);
    for (const FigurePart *part = first; part && part->kind == PART_POLYGON;
         part = next_part(part)) {
        const Point *start = points_of(&set->figures, first),
                    *points = points_of(&set->figures, part);
        if (part != first)
            put_fractions(start->x, start->y, image, out);
        for (size_t i = 0; i < part->count + (part != first); i++)
            put_fractions(points[i % part->count].x, points[i % part->count].y, image, out);
    }
}

void put_yolo_figure(const BoxSet *set, const Box *box, const SetImage *image, FILE *out) {
    if (set->keypoint_count)
        put_keypoints(set, box, image, out);
    else if (set->has_polygons)
        put_polygon(set, box, image, out);
}
