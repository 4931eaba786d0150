#include "rects/formats/coco_figures.h"

#include <math.h>

#include "rects/formats/number.h"
#include "rects/formats/reader.h"

// A list of numbers that is read in groups, such as x and y.
typedef struct {
    PartKind kind;
    double values[3];
    size_t value_count, keypoints;
} NumberList;

static void check_limit(CocoFigures *coco, JsonCursor *json, size_t count, int limit,
                        const char *things) {
    if (count > (size_t)limit)
        fail(coco->report, LARGE_SHAPE_MESSAGE, limit, things);
    if (failed(coco->report))
        json_stop(json, "");
}

static void add(CocoFigures *coco, double x, double y) {
    coco->is_unsound |= !add_point(&coco->figures, x, y, coco->report);
}

static void take_coordinate(CocoFigures *coco, JsonCursor *json, NumberList *list) {
    double *values = list->values;
    coco->is_unsound |= !json_take_number(json, &values[list->value_count++]);
    if (list->value_count < (list->kind == PART_POLYGON ? 2 : 3))
        return;
    list->value_count = 0;
    add(coco, values[0], values[1]);
    if (list->kind == PART_POLYGON) {
        check_limit(coco, json, ++coco->vertices, MAX_VERTICES, "vertices");
    } else {
        add(coco, values[2], 0);
        check_limit(coco, json, ++list->keypoints, MAX_KEYPOINTS, "keypoints");
    }
}

static void end_list(CocoFigures *coco, NumberList *list) {
    coco->is_unsound |= list->value_count > 0;
    list->value_count = 0;
    end_part(&coco->figures, list->kind, coco->report);
}

// Each innermost list is one polygon. Keypoints may have a list each, and still form one part.
static void take_lists(CocoFigures *coco, JsonCursor *json, NumberList *list) {
    FOR_JSON_ITEMS (json) {
        if (json_peek(json) == '[')
            take_lists(coco, json, list);
        else if (json_peek(json) == '{' && list->kind == PART_POLYGON)
            take_segmentation(coco, json);
        else
            take_coordinate(coco, json, list);
    }
    if (list->kind == PART_POLYGON)
        end_list(coco, list);
}

static void take_counts(CocoFigures *coco, JsonCursor *json) {
    if (json_peek(json) != '[') {
        Span text = json_text_of(json_take_value(json), &coco->scratch, coco->report);
        coco->is_unsound |= !unpack_run_lengths(text, &coco->runs, coco->report);
        check_limit(coco, json, coco->runs.count, MAX_MASK_RUNS, "runs");
        return;
    }
    FOR_JSON_ITEMS (json) {
        double run;
        coco->is_unsound |= !(json_take_number(json, &run) && is_whole(run) && run >= 0 &&
                              run < 0x1p50 && ARRAY_APPEND(coco->runs, (int64_t)run, coco->report));
        check_limit(coco, json, coco->runs.count, MAX_MASK_RUNS, "runs");
    }
}

static bool is_side(double side) {
    return is_whole(side) && side >= 1 && side <= MAX_MASK_SIDE;
}

static void take_mask(CocoFigures *coco, JsonCursor *json) {
    coco->runs.count = 0;
    FOR_JSON_MEMBERS (json) {
        Span key = json_take_key(json);
        size_t sides = 0;
        if (span_is(key, "counts"))
            take_counts(coco, json);
        else if (span_is(key, "size") && json_peek(json) == '[')
            FOR_JSON_ITEMS (json)
                coco->is_unsound |= !json_take_number(json, sides++ ? &coco->width : &coco->height);
        else
            json_take_value(json);
    }
    if (coco->runs.count)
        coco->is_unsound |= !is_side(coco->width) || !is_side(coco->height) ||
                            !add_mask(&coco->figures, &coco->runs, (int64_t)coco->width,
                                      (int64_t)coco->height, coco->report);
}

void take_segmentation(CocoFigures *coco, JsonCursor *json) {
    if (json_peek(json) == '[')
        take_lists(coco, json, &(NumberList){.kind = PART_POLYGON});
    else if (json_peek(json) == '{')
        take_mask(coco, json);
    else
        json_take_value(json);
}

void take_keypoints(CocoFigures *coco, JsonCursor *json) {
    NumberList list = {.kind = PART_KEYPOINTS};
    if (json_peek(json) == '[')
        take_lists(coco, json, &list);
    else
        json_take_value(json);
    end_list(coco, &list);
}

// Rounding keeps the corners of a box that is turned by a right angle whole.
static double without_noise(double value) {
    return round(value * 1e12) / 1e12;
}

void add_turned_box(CocoFigures *coco, const double bbox[4], double degrees, double edges[4]) {
    double cosine = without_noise(cos(degrees * M_PI / 180)),
           sine = without_noise(sin(degrees * M_PI / 180));
    double half_width = bbox[2] / 2, half_height = bbox[3] / 2;
    double centre_x = bbox[0] + half_width, centre_y = bbox[1] + half_height;
    for (size_t i = 0; i < 4; i++) {
        double x = i == 1 || i == 2 ? half_width : -half_width,
               y = i < 2 ? -half_height : half_height;
        add(coco, centre_x + x * cosine - y * sine, centre_y + x * sine + y * cosine);
    }
    Figures *figures = &coco->figures;
    size_t part = figures->parts.count;
    end_part(figures, PART_POLYGON, coco->report);
    if (part < figures->parts.count)
        figures->parts.items[part].is_oriented_box = true;
    double reach_x = fabs(half_width * cosine) + fabs(half_height * sine),
           reach_y = fabs(half_width * sine) + fabs(half_height * cosine);
    edges[0] = centre_x - reach_x, edges[1] = centre_y - reach_y;
    edges[2] = centre_x + reach_x, edges[3] = centre_y + reach_y;
}

void coco_figures_release(CocoFigures *coco) {
    figures_release(&coco->figures);
    free(coco->runs.items);
    free(coco->scratch.items);
}
