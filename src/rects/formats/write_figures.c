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
