#include "rects/formats/write_yolo.h"

#include <math.h>

#include "base/log.h"
#include "rects/folder_scan.h"
#include "rects/formats/number_text.h"
#include "rects/outlines.h"
#include "rects/pixel_runs.h"

// Where a keypoint has no visibility, Ultralytics takes a negative one to be missing. But it
// refuses an image that has any value below -0.01.
#define MISSING_POINT " -0.001 -0.001"

// Parts that overlap by less than this share of their area keep their own vertices.
#define MAX_OVERLAP 0.005

// An outline that is too long is traced again at this share of the last resolution.
#define COARSER_SCALE 0.7

enum {
    MAX_ROW_VERTICES = 100000, // A trainer holds all rows in memory, and resamples each outline.
};

// A box and its figure, within their image.
typedef struct {
    Box box;
    const Figures *figures;
    double size[2];
    FILE *out;
} Row;

// A pose belongs to an object that has a box or an outline of its own. Marks that someone has
// counted with have neither.
static bool is_only_points(const Box *box, const Figures *figures) {
    return first_part(figures, box->figure)->is_last &&
           is_bounds_of(box,
                        (InputFigure){.figures = figures, .figure = box->figure, .unit = {1, 1}});
}

static RowKind kind_for(const Box *box, const Figures *figures, const FigurePart *part) {
    switch (part->kind) {
    case PART_KEYPOINTS:
        return is_only_points(box, figures) ? ROWS_OF_POINTS : ROWS_OF_POSES;
    case PART_LINE:
        return ROWS_OF_BOXES;
    default:
        return part->is_oriented_box ? ROWS_OF_ORIENTED_BOXES : ROWS_OF_POLYGONS;
    }
}

// Some exporters give every polygon a list of keypoints that are all zeros.
static bool is_empty_pose(const Figures *figures, uint32_t figure, const FigurePart *part) {
    return part->kind == PART_KEYPOINTS && !count_labelled_keypoints(figures, part) &&
           (find_part(figures, figure, PART_POLYGON) || find_part(figures, figure, PART_MASK));
}

static void suit_boxes(YoloWriter *writer, const Boxes *boxes, const Figures *figures) {
    for (size_t i = 0; i < boxes->count && !writer->has_predictions; i++) {
        const Box *box = &boxes->items[i];
        writer->has_predictions = (!isnan(box->score) && box->score != 1) || box->track != NO_TRACK;
    }
    for (size_t i = 0; i < boxes->count && figures->parts.count && !writer->set->omits_shapes; i++)
        for (const FigurePart *part = first_part(figures, boxes->items[i].figure);
             part && !boxes->items[i].is_crowd; part = next_part(part)) {
            if (is_empty_pose(figures, boxes->items[i].figure, part))
                continue;
            RowKind kind = kind_for(&boxes->items[i], figures, part);
            writer->kind = kind > writer->kind ? kind : writer->kind;
            if (part->kind == PART_KEYPOINTS)
                writer->keypoint_count = max_size(writer->keypoint_count, part->count / 2);
        }
}

YoloWriter yolo_writer_for(const BoxSet *set) {
    const ClassNames *given = set->given_names;
    bool is_for_training = set->omits_class_names;
    YoloWriter writer = {.set = set,
                         .kind = is_for_training && given->keypoint_count && !set->omits_shapes
                                     ? ROWS_OF_POSES
                                     : ROWS_OF_BOXES,
                         .keypoint_count = given->keypoint_count,
                         .keypoint_values = given->keypoint_values ? given->keypoint_values : 3,
                         .is_for_training = is_for_training};
    suit_boxes(&writer, &set->boxes, &set->figures);
    return writer;
}

// Returns whether polygons in another image would change the kind of rows.
static bool may_become_polygons(RowKind kind) {
    return kind == ROWS_OF_POINTS || kind == ROWS_OF_ORIENTED_BOXES;
}

static bool suit_file(void *context, ScannedFile *file, Report *report) {
    YoloWriter *writer = context;
    suit_boxes(writer, &file->list.boxes, &file->list.figures);
    return pass_on_failure_of_system(&file->report, report) && may_become_polygons(writer->kind);
}

// The files of a folder are read only to find polygons among points, or to tell oriented boxes from
// polygons that happen to have four corners.
void yolo_writer_suit_source(YoloWriter *writer, const Catalogue *source, Report *report) {
    suit_boxes(writer, &source->list.boxes, &source->list.figures);
    if (may_become_polygons(writer->kind))
        scan_box_folder(&source->folder, source->options, suit_file, writer, report);
}

static void put_number(const char *text, FILE *out) {
    fputc(' ', out);
    fputs(text, out);
}

static void put_fraction(double fraction, FILE *out) {
    char text[NUMBER_BYTES];
    put_number(rounded_text(fraction > 0 ? fmin(fraction, 1) : 0, FRACTION_DECIMALS, text), out);
}

static void put_point(const Row *row, double x, double y) {
    put_fraction(x / row->size[0], row->out);
    put_fraction(y / row->size[1], row->out);
}

// An edge in the middle of a pixel must still round up after the fraction is cut to
// FRACTION_DECIMALS, so its centre is nudged up.
static double centre_fraction(double start, double end, double side) {
    bool has_tie = start - floor(start) == 0.5 || end - floor(end) == 0.5;
    return (start + end) / 2 / side + (has_tie ? 2e-9 : 0);
}

static void put_box(const Row *row) {
    const Box *box = &row->box;
    put_fraction(centre_fraction(box->left, box->right, row->size[0]), row->out);
    put_fraction(centre_fraction(box->top, box->bottom, row->size[1]), row->out);
    put_point(row, box->right - box->left, box->bottom - box->top);
}

// The points of a figure are hundredths of a pixel, which a float holds only roughly.
static Vertex vertex_of(Point point) {
    return (Vertex){{round(100 * (double)point.x) / 100, round(100 * (double)point.y) / 100}};
}

static void put_keypoints(const YoloWriter *writer, const Row *row) {
    const FigurePart *part = find_part(row->figures, row->box.figure, PART_KEYPOINTS);
    char text[NUMBER_BYTES];
    for (size_t i = 0; i < writer->keypoint_count; i++) {
        const Point *at =
            part && 2 * i < part->count ? points_of(row->figures, part) + 2 * i : NULL;
        if (!at || at[1].x <= 0) {
            fputs(writer->keypoint_values == 3 ? " 0 0 0" : MISSING_POINT, row->out);
            continue;
        }
        Vertex position = vertex_of(*at);
        put_point(row, position.at[0], position.at[1]);
        if (writer->keypoint_values == 3)
            put_number(rounded_text(at[1].x, PIXEL_DECIMALS, text), row->out);
    }
}

// All parts are made to run the same way as the first, so that their signed areas add up.
static void add_polygon(const Point *points, size_t count, Rings *rings, Report *report) {
    if (!ARRAY_RESERVE(rings->vertices, count, report))
        return;
    Vertex *added = rings->vertices.items + rings->vertices.count;
    for (size_t i = 0; i < count; i++)
        added[i] = vertex_of(points[i]);
    if (rings->ends.count &&
        signed_area(added, count) * signed_area(ring_vertices(rings, 0), ring_length(rings, 0)) < 0)
        for (size_t i = 0; i < count; i++)
            added[count - 1 - i] = vertex_of(points[i]);
    rings->vertices.count += count;
    end_ring(rings, report);
}

// Replaces the rings with the outline of the figure's pixels, in a copy of the image that is scaled
// by `scale`. They stay as they are if the figure covers no pixel there.
static void trace_pixels(const Row *row, double scale, Rings *rings, Report *report) {
    PixelRuns runs = {0};
    Figures scaled = {0}, mask = {0};
    Placement placement =
        placement_of_input((Shape){.width = (size_t)row->size[0], .height = (size_t)row->size[1]});
    placement_scale(&placement, scale, scale);
    InputFigure figure = {.figures = row->figures, .figure = row->box.figure, .unit = {1, 1}};
    figure.figure = follow_figure(figure, &placement, &scaled, report);
    figure.figures = &scaled;
    if (!failed(report))
        fill_figure(figure, (Shape){0}, &runs, report);
    for (size_t i = 0; i < runs.count; i++) {
        double column = (double)(runs.items[i].start >> 32);
        add_point(&mask, column, (uint32_t)runs.items[i].start, report);
        add_point(&mask, column + 1, (uint32_t)runs.items[i].end, report);
    }
    end_part(&mask, PART_MASK, report);
    if (mask.parts.count && !failed(report)) {
        rings_release(rings);
        trace_mask(&mask, mask.parts.items, rings, report);
        for (size_t i = 0; i < rings->vertices.count; i++)
            for (size_t axis = 0; axis < 2; axis++)
                rings->vertices.items[i].at[axis] /= scale;
    }
    figures_release(&scaled);
    figures_release(&mask);
    free(runs.items);
}

// Joins the rings into one that is short enough for a row. Returns whether it had to be
// traced more coarsely for that.
static bool join_within_limit(const Row *row, Rings *rings, Report *report) {
    double scale = 1;
    while (join_rings(rings, report) && rings->vertices.count > MAX_ROW_VERTICES) {
        rings_release(rings);
        scale *= COARSER_SCALE;
        trace_pixels(row, scale, rings, report);
    }
    return scale < 1;
}

static void put_outline(YoloWriter *writer, const Row *row, Report *report) {
    bool has_four_corners = writer->kind == ROWS_OF_ORIENTED_BOXES;
    const Box *box = &row->box;
    Rings rings = {0};
    for (const FigurePart *part = first_part(row->figures, box->figure); part && !failed(report);
         part = next_part(part)) {
        if (part->kind == PART_POLYGON)
            add_polygon(points_of(row->figures, part), part->count, &rings, report);
        else if (part->kind == PART_MASK)
            trace_mask(row->figures, part, &rings, report);
    }
    // One polygon would have a hole where parts overlap.
    if (!has_four_corners && !find_part(row->figures, box->figure, PART_MASK) &&
        overlapping_share(&rings, report) > MAX_OVERLAP)
        trace_pixels(row, 1, &rings, report);
    Vertex corners[] = {{{box->left, box->top}},
                        {{box->right, box->top}},
                        {{box->right, box->bottom}},
                        {{box->left, box->bottom}}};
    writer->coarse_outlines += join_within_limit(row, &rings, report);
    if (!failed(report) && has_four_corners)
        choose_four_corners(rings.vertices.items, rings.vertices.count, corners);
    bool uses_corners = has_four_corners || !rings.vertices.count;
    const Vertex *vertices = uses_corners ? corners : rings.vertices.items;
    for (size_t i = 0; i < (uses_corners ? COUNT_OF(corners) : rings.vertices.count); i++)
        put_point(row, vertices[i].at[0], vertices[i].at[1]);
    rings_release(&rings);
}

static void put_row(YoloWriter *writer, const Row *row, Report *report) {
    const Box *box = &row->box;
    fprintf(row->out, "%zu", writer->set->classes.items[box->class_number].yolo_id);
    if (writer->kind == ROWS_OF_BOXES || rows_have_keypoints(writer->kind))
        put_box(row);
    else
        put_outline(writer, row, report);
    if (rows_have_keypoints(writer->kind))
        put_keypoints(writer, row);
    writer->certain_scores += !isnan(box->score) && !writer->has_predictions;
    bool has_score = !isnan(box->score) && writer->has_predictions,
         has_track = box->track != NO_TRACK && writer->kind == ROWS_OF_BOXES;
    writer->predictions += has_score || has_track;
    if (has_score && !writer->is_for_training)
        put_number(exact_text(box->score, (char[NUMBER_BYTES]){0}), row->out);
    if (has_track && !writer->is_for_training)
        fprintf(row->out, " %u", box->track);
    fputc('\n', row->out);
}

// A box that touches the edge may seem to pass it, if its fractions were rounded to six decimals.
static bool overhangs(const Row *row) {
    const Box *box = &row->box;
    return fmax(-box->left, box->right - row->size[0]) > 1e-6 * row->size[0] ||
           fmax(-box->top, box->bottom - row->size[1]) > 1e-6 * row->size[1];
}

// Boxes are clipped here, since only steps that cut have clipped them before.
bool write_yolo(YoloWriter *writer, const SetImage *image, FILE *out, Report *report) {
    Shape shape = {.width = image->width, .height = image->height};
    Placement whole = placement_of_input(shape);
    Figures clipped = {0};
    for (size_t i = 0; i < image->box_count && !failed(report); i++) {
        Row row = {.box = boxes_of(writer->set, image)[i],
                   .figures = &clipped,
                   .size = {(double)image->width, (double)image->height},
                   .out = out};
        InputFigure figure = {
            .figures = &writer->set->figures, .figure = row.box.figure, .unit = {1, 1}};
        if (row.box.is_crowd) {
            writer->crowds++;
        } else if (overhangs(&row) && clip_box(&row.box, figure, shape, &whole, report) == 0) {
            writer->outside++;
        } else {
            clipped.parts.count = clipped.points.count = 0;
            row.box.figure = follow_figure(figure, &whole, &clipped, report);
            put_row(writer, &row, report);
        }
    }
    figures_release(&clipped);
    return !failed(report);
}

void tell_of_yolo_rows(const YoloWriter *writer) {
    if (writer->crowds)
        log_message(LOG_NOTICE, "%zu %s left out, since YOLO would train a crowd as one object",
                    writer->crowds, writer->crowds == 1 ? "crowd was" : "crowds were");
    if (writer->outside)
        log_message(LOG_NOTICE, "%zu %s left out, since YOLO holds nothing outside an image",
                    writer->outside, writer->outside == 1 ? "box was" : "boxes were");
    if (writer->coarse_outlines)
        log_message(LOG_WARNING,
                    "%zu %s traced at a lower resolution, to stay within %d vertices; COCO holds "
                    "masks exactly",
                    writer->coarse_outlines,
                    writer->coarse_outlines == 1 ? "shape was" : "shapes were", MAX_ROW_VERTICES);
    if (writer->certain_scores)
        log_message(LOG_NOTICE, "every score is 1, as in ground truth, so the YOLO rows have none");
    if (writer->predictions)
        log_message(
            LOG_NOTICE,
            writer->is_for_training
                ? "the score or track of %zu %s was left out, since a trainer would refuse it"
                : "a score or track ends %zu YOLO %s, as in predictions, so a trainer will not accept the labels",
            writer->predictions, writer->predictions == 1 ? "row" : "rows");
}
