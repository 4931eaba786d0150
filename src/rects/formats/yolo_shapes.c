#include "rects/formats/yolo_shapes.h"

#include <math.h>

#include "rects/polygons.h"

// As a fraction of the image, this is how far rounding may push a corner in.
#define MAX_DENT 5e-4

// A keypoint without a visibility is missing if it is negative. Predictions have 0 0 instead.
static bool is_missing(const double point[2]) {
    return point[0] < 0 || point[1] < 0 || (point[0] == 0 && point[1] == 0);
}

// `values` follow the class. A keypoint is x and y, and with a `stride` of 3 its visibility.
static bool could_be_pose(const double *values, size_t count, size_t stride) {
    bool fits = (count - 4) % stride <= 1; // a score may end the row
    for (size_t axis = 0; axis < 2 && fits; axis++) {
        double centre = values[axis], half = values[2 + axis] / 2;
        fits = centre - half > -0.02 && centre + half < 1.02;
        for (size_t i = 4; i + stride <= count && fits; i += stride)
            fits = values[i + axis] == 0 || (values[i] < 0 && values[i] == values[i + 1]) ||
                   fabs(values[i + axis] - centre) < 1.2 * half + 0.02;
    }
    return fits;
}

static bool has_visibility_flags(const double *values, size_t count) {
    bool are_flags = (count - 4) % 3 == 0;
    for (size_t i = 6; i < count && are_flags; i += 3)
        are_flags = values[i] == 0 || values[i] == 1 || values[i] == 2;
    return are_flags;
}

bool could_be_corners(const double values[8]) {
    bool fits = true;
    for (size_t axis = 0; axis < 2; axis++) {
        const double *at = values + axis;
        fits = fits && is_near_image(at[0]) && is_near_image(at[2]) && is_near_image(at[4]) &&
               is_near_image(at[6]) && is_about_unit((at[0] + at[2] + at[4] + at[6]) / 4);
    }
    return fits;
}

// The corner that a cut adds to a triangle lies on its side, as far as rounding allows.
bool is_convex(const double corners[8]) {
    bool turns[2] = {false, false};
    for (size_t i = 0; i < 8; i += 2) {
        Vertex before = {{corners[i], corners[i + 1]}},
               corner = {{corners[(i + 2) % 8], corners[(i + 3) % 8]}},
               after = {{corners[(i + 4) % 8], corners[(i + 5) % 8]}};
        double side = side_of_line(before, after, corner),
               length = hypot(after.at[0] - before.at[0], after.at[1] - before.at[1]);
        turns[side > 0] |= fabs(side) > MAX_DENT * length;
    }
    return !(turns[0] && turns[1]);
}

// Fractions of the image turn a rectangle into a parallelogram, whose diagonals share their middle.
static bool is_parallelogram(const double corners[8]) {
    return fabs(corners[0] + corners[4] - corners[2] - corners[6]) < 1e-3 &&
           fabs(corners[1] + corners[5] - corners[3] - corners[7]) < 1e-3;
}

static bool box_of_polygon(const double *values, size_t count, Box *box) {
    double least[2] = {INFINITY, INFINITY}, greatest[2] = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < count / 2 * 2; i++) {
        if (!is_near_image(values[i]))
            return false;
        least[i % 2] = fmin(least[i % 2], values[i]);
        greatest[i % 2] = fmax(greatest[i % 2], values[i]);
    }
    *box = box_from_edges(least[0], least[1], greatest[0], greatest[1]);
    if (count % 2)
        box_set_score(box, values[count - 1]);
    return true;
}

// Returns how many values each keypoint has, or 0 if the row does not show that.
static size_t keypoint_stride(const ClassNames *names, const double *values, size_t count) {
    if (names->keypoint_values)
        return count - 4 - names->keypoint_count * names->keypoint_values <= 1
                   ? names->keypoint_values
                   : 0;
    return has_visibility_flags(values, count) || (count - 4) % 6 == 3 ? 3
           : (count - 4) % 6 == 2                                      ? 2
                                                                       : 0;
}

static bool add_pose(Table *table, const Rows *rows, const double *values, size_t count) {
    Reader *reader = table->reader;
    BoxList *list = reader->list;
    size_t stride = keypoint_stride(&reader->options->class_names, values, count),
           had = list->boxes.count;
    if (!table_add_row(table, rows->cells.items, 5, rows->line) || list->boxes.count == had)
        return !failed(reader->report);
    Box *box = &list->boxes.items[had];
    if (stride && (count - 4) % stride) {
        box_set_score(box, values[count - 1]);
        list->has_scores = true;
    }
    if (!reader->options->reads_shapes || reader->options->needs_no_keypoints)
        return true;
    if (!stride)
        return FAIL_AT_LINE(
            reader, rows->line,
            "%zu values after the box do not tell how many keypoints there are; give --names a data.yaml whose kpt_shape fits them",
            count - 4);
    if ((count - 4) / stride > MAX_KEYPOINTS)
        return refuse_large_shape(reader, rows->line, MAX_KEYPOINTS, "keypoints");
    for (const double *at = values + 4; at + stride <= values + count; at += stride) {
        double visibility = stride == 3 ? at[2] : is_missing(at) ? 0 : 2;
        if (visibility > 0 && isfinite(at[0] + at[1]) && !is_near_image(fmax(at[0], at[1])))
            return FAIL_AT_LINE(
                reader, rows->line,
                "the keypoints of a YOLO pose are fractions of the image, but these "
                "seem to be pixels; divide them by its width and height");
        if (!add_point(&list->figures, at[0], at[1], reader->report) ||
            !add_point(&list->figures, visibility, 0, reader->report))
            box->fault = BOX_UNSOUND_SHAPE;
    }
    end_part(&list->figures, PART_KEYPOINTS, reader->report);
    box->figure = end_figure(&list->figures);
    return !failed(reader->report);
}

static bool add_values(Table *table, const Rows *rows, const double *values, YoloShapes shapes) {
    Reader *reader = table->reader;
    size_t count = rows->cells.count - 1;
    if (shapes.kind == SHAPES_POSES ||
        (shapes.kind == SHAPES_UNKNOWN && has_visibility_flags(values, count)))
        return add_pose(table, rows, values, count);
    bool is_surely_oriented = shapes.are_oriented_boxes && count >= 8 && is_parallelogram(values);
    if (shapes.kind == SHAPES_UNKNOWN && !is_surely_oriented &&
        (could_be_pose(values, count, 2) || could_be_pose(values, count, 3)))
        return FAIL_AT_LINE(
            reader, rows->line,
            "%zu values could be a YOLO polygon or a pose; say which with --rects-format %syolo-seg or yolo-pose",
            count + 1, shapes.are_oriented_boxes ? "yolo-obb, " : "");
    if (shapes.are_oriented_boxes && count / 2 != 4)
        return FAIL_AT_LINE(reader, rows->line,
                            "an oriented box has 4 corners, but this row has %zu; correct it, or "
                            "use --rects-format yolo-seg",
                            count / 2);
    Box box;
    if (!box_of_polygon(values, count, &box))
        return FAIL_AT_LINE(
            reader, rows->line,
            "the corners of a YOLO polygon are fractions of the image, not pixels; correct the row, or use "
            "--rects-format yolo-pose if it is a pose");
    Figures *figures = &reader->list->figures;
    if (reader->options->reads_shapes && count / 2 > MAX_VERTICES)
        return refuse_large_shape(reader, rows->line, MAX_VERTICES, "vertices");
    for (size_t i = 0; reader->options->reads_shapes && i + 1 < count; i += 2)
        add_point(figures, values[i], values[i + 1], reader->report);
    end_part(figures, PART_POLYGON, reader->report);
    box.figure = end_figure(figures);
    if (box.figure != NO_FIGURE)
        figures->parts.items[box.figure - 1].is_oriented_box = shapes.are_oriented_boxes;
    box.class_number = box_list_class(reader->list, rows->cells.items[0], reader->report);
    return box_list_add(reader->list, box,
                        box_list_entry(reader->list, span_of(""), reader->report), rows->line,
                        reader->report);
}

bool add_yolo_shape(Table *table, const Rows *rows, YoloShapes shapes) {
    Report *report = table->reader->report;
    double *values = array_of_zeros(rows->cells.count, sizeof *values, report);
    for (size_t i = 1; values && i < rows->cells.count && !failed(report); i++)
        if (!parse_number(rows->cells.items[i], &values[i - 1]))
            FAIL_AT_LINE(table->reader, rows->line, "'%.*s' is not a number; correct it",
                         QUOTED(rows->cells.items[i]));
    bool added = values && !failed(report) && add_values(table, rows, values, shapes);
    free(values);
    return added;
}
