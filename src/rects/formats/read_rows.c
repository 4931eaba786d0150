// Rows with no header: xywh, xyxy, YOLO, MOT and OpenCV's annotations.
#include <math.h>

#include "rects/formats/yolo_shapes.h"

enum {
    YOLO_CELLS = 5,
    YOLO_MAX_CELLS = 7,
    ORIENTED_BOX_CELLS = 9,
    MOT_MIN_CELLS = 7,
    MOT_MAX_CELLS = 10,
};

// What a first pass over all rows shows about their format.
typedef struct {
    size_t rows;
    // These describe the first row that starts with five numbers or more.
    size_t first_long_line, first_long_count;
    size_t first_not_yolo_line;
    bool has_fractions;
    bool some_sixth_is_fractional, some_sixth_exceeds_one;
    size_t mot_rows;
    size_t longest_row;
    // Poses all have the same length, so this points to polygons.
    bool has_shapes_of_several_lengths;
    size_t convex_four_corner_rows;
    bool leaves_image, leaves_image_with_score_second;
    bool starts_as_opencv;
} Evidence;

// Returns the index of the cell that holds N in `path N x y w h ...`, or 0 if there is none. The
// path may contain spaces.
static size_t opencv_count_cell(const Cells *cells) {
    for (size_t i = 1; i < cells->count && !is_number(cells->items[0]); i++) {
        double boxes;
        if (parse_number(cells->items[i], &boxes) && is_whole(boxes) &&
            4 * boxes == (double)(cells->count - i - 1))
            return i;
    }
    return 0;
}

// `v` is a centre and a size, in fractions.
static bool leaves_image(const double v[4]) {
    return fabs(v[0] - 0.5) + v[2] / 2 > 0.52 || fabs(v[1] - 0.5) + v[3] / 2 > 0.52;
}

static void note_row(Evidence *seen, const Rows *rows) {
    double v[MOT_MAX_CELLS + 1];
    size_t count = rows->cells.count, numbers = 0;
    while (numbers < min_size(count, COUNT_OF(v)) &&
           parse_number(rows->cells.items[numbers], &v[numbers]))
        numbers++;
    if (!seen->rows++)
        seen->starts_as_opencv = !rows->has_commas && opencv_count_cell(&rows->cells);
    if (numbers >= YOLO_CELLS && !seen->first_long_line) {
        seen->first_long_line = rows->line;
        seen->first_long_count = count;
    }

    // A score may follow the corners.
    bool has_four_corners =
        numbers == count && (count == ORIENTED_BOX_CELLS || count == ORIENTED_BOX_CELLS + 1);
    seen->convex_four_corner_rows += has_four_corners && is_convex(v + 1);
    bool is_oriented_box = has_four_corners && could_be_corners(v + 1);
    bool is_yolo = numbers >= YOLO_CELLS && is_whole(v[0]);
    for (size_t i = 1; is_yolo && i < YOLO_CELLS; i++) {
        // An invalid box is not a sign of another format. It gets its own message later.
        bool cannot_be = !isfinite(v[i]) || (i > 2 && v[i] < 0 && v[i] >= -1);
        is_yolo = cannot_be || is_oriented_box || is_about_unit(v[i]);
        seen->has_fractions |= !is_whole(v[i]);
    }
    if (!is_yolo && !seen->first_not_yolo_line)
        seen->first_not_yolo_line = rows->line;
    if (numbers > YOLO_CELLS) {
        seen->some_sixth_is_fractional |= !is_whole(v[YOLO_CELLS]);
        seen->some_sixth_exceeds_one |= v[YOLO_CELLS] > 1;
    }
    seen->leaves_image |= numbers >= YOLO_CELLS && leaves_image(v + 1);
    seen->leaves_image_with_score_second |= numbers != YOLO_CELLS + 1 || leaves_image(v + 2);
    if (count > YOLO_MAX_CELLS) {
        seen->has_shapes_of_several_lengths |= seen->longest_row && count != seen->longest_row;
        seen->longest_row = max_size(seen->longest_row, count);
    }
    seen->mot_rows += rows->has_commas && !rows->has_spaces && numbers == count &&
                      count >= MOT_MIN_CELLS && count <= MOT_MAX_CELLS && is_whole(v[0]) &&
                      is_whole(v[1]);
}

// Returns BOXES_DETECT on failure.
static BoxFormat detect(Reader *reader, const Evidence *seen) {
    if (seen->has_fractions && !seen->first_not_yolo_line)
        return BOXES_YOLO;
    // If most rows are MOT, the others get their own error messages later.
    if (2 * seen->mot_rows > seen->rows)
        return BOXES_MOT;
    if (seen->starts_as_opencv)
        return BOXES_OPENCV;
    if (!seen->first_long_line)
        return BOXES_XYWH;
    if (seen->first_not_yolo_line > seen->first_long_line && seen->has_fractions)
        FAIL_AT_LINE(reader, seen->first_not_yolo_line,
                     "unlike the rows above, this is not YOLO's class and four fractions; correct "
                     "it, or use --rects-format yolo or --columns");
    else
        FAIL_AT_LINE(reader, seen->first_long_line,
                     "%zu values in a row could mean several things; name them, as in --columns "
                     "x,y,w,h,score, or choose a --rects-format",
                     seen->first_long_count);
    return BOXES_DETECT;
}

static const char *order_of(BoxFormat format, const Evidence *seen) {
    bool sixth_is_track = !seen->some_sixth_is_fractional && seen->some_sixth_exceeds_one;
    switch (format) {
    case BOXES_XYXY:
        return "xmin,ymin,xmax,ymax,class";
    case BOXES_YOLO:
        return sixth_is_track ? "class,cx,cy,w,h,track,_" : "class,cx,cy,w,h,score,track";
    case BOXES_MOT:
        return "frame,class,x,y,w,h,score";
    case BOXES_OPENCV:
        return "file,x,y,w,h";
    default:
        return "x,y,w,h,class";
    }
}

static bool add_yolo_row(Table *table, Rows *rows, YoloShapes shapes) {
    const Cells *cells = &rows->cells;
    double last;
    // Seven values are a box, its score and its track, or else a triangle.
    bool is_shape =
        cells->count > YOLO_MAX_CELLS ||
        (cells->count == YOLO_MAX_CELLS && parse_number(cells->items[cells->count - 1], &last) &&
         (!is_whole(last) || (shapes.kind != SHAPES_UNKNOWN && last <= 1)));
    return is_shape ? add_yolo_shape(table, rows, shapes) : table_add_loose_row(table, rows);
}

// Each id counts as a class, so that a track keeps its colour. In MOT, -1 means none.
static bool add_mot_row(Table *table, Rows *rows) {
    static const Role optional[] = {ROLE_CLASS, ROLE_SCORE};
    for (size_t i = 0; i < COUNT_OF(optional); i++) {
        size_t column = table->columns.of[optional[i]];
        double value;
        if (column < rows->cells.count && parse_number(rows->cells.items[column], &value) &&
            value == -1)
            rows->cells.items[column].length = 0;
    }
    return table_add_row(table, rows->cells.items, rows->cells.count, rows->line);
}

static bool add_opencv_row(Table *table, Rows *rows) {
    size_t count_cell = opencv_count_cell(&rows->cells);
    if (!count_cell)
        return FAIL_AT_LINE(
            table->reader, rows->line,
            "this row is not a path, a count and that many boxes as x y w h; correct the row, or "
            "use --columns");
    Span box[5] = {row_text(rows, 0, count_cell - 1)};
    bool ok = table_add_row(table, box, 1, rows->line);
    for (size_t i = count_cell + 1; ok && i < rows->cells.count; i += 4) {
        memcpy(box + 1, rows->cells.items + i, 4 * sizeof *box);
        ok = table_add_row(table, box, COUNT_OF(box), rows->line);
    }
    return ok;
}

static bool has_number(const Cells *cells) {
    for (size_t i = 0; i < cells->count; i++)
        if (is_number(cells->items[i]))
            return true;
    return false;
}

// pandas writes the header 0,1,2,3 for columns that have no names.
static bool counts_its_columns(const Rows *rows) {
    bool has_index = !rows->cells.items[0].length;
    Span text = row_text(rows, 0, min_size(rows->cells.count, has_index ? 5 : 4) - 1);
    return span_is(text, "0,1,2,3") && trimmed(rows->rest).length;
}

static bool add_rows(Table *table, Rows *rows, BoxFormat format, YoloShapes shapes,
                     bool may_have_header) {
    Report *report = table->reader->report;
    bool (*add_row)(Table *, Rows *) = format == BOXES_MOT      ? add_mot_row
                                       : format == BOXES_OPENCV ? add_opencv_row
                                                                : table_add_loose_row;
    size_t header_line = 0;
    for (bool is_first = true; !failed(report) && next_row(rows, report); is_first = false) {
        if (is_first && !may_have_header && !has_number(&rows->cells))
            return FAIL_AT_LINE(table->reader, rows->line,
                                "this row is neither a box nor a header such as x,y,w,h or "
                                "xmin,ymin,xmax,ymax; remove the row, or map its headers with "
                                "--columns x=NAME,...");
        if (is_first && counts_its_columns(rows))
            add_warning(report,
                        "the first row of %s is read as a box, but may be pandas' header; if so, "
                        "save the file with header=False",
                        table->reader->file.name);
        may_have_header = may_have_header && !has_number(&rows->cells);
        header_line = may_have_header ? rows->line : 0;
        if (!may_have_header && format == BOXES_YOLO)
            add_yolo_row(table, rows, shapes);
        else if (!may_have_header)
            add_row(table, rows);
    }
    if (header_line > 1)
        FAIL_AT_LINE(table->reader, header_line,
                     "no row has a number, so this does not seem to be a box file");
    return !failed(report);
}

// numpy.savetxt writes its header as a comment, and comments are ignored.
static void warn_of_commented_header(Reader *reader) {
    Span rest = trimmed(reader->file.text), line;
    if (!take_line(&rest, &line) || line.start[0] != '#')
        return;
    Rows rows = {.rest = {line.start + 1, line.length - 1}, .path = reader->file.name};
    Columns columns;
    if (next_row(&rows, reader->report) &&
        columns_from_header(rows.cells.items, rows.cells.count, &reader->options->columns,
                            &columns) &&
        (columns.geometry != GEOMETRY_CORNER_AND_SIZE ||
         columns.of[ROLE_TOP] != columns.of[ROLE_LEFT] + 1 ||
         columns.of[ROLE_HEIGHT] != columns.of[ROLE_LEFT] + 3))
        add_warning(reader->report,
                    "%s is read as x y w h, since '%.*s' is a comment; remove the # to make it a "
                    "header",
                    reader->file.name, QUOTED(line));
    free(rows.cells.items);
}

static ShapeKind stated_kind(const BoxOptions *options) {
    if (is_yolo_with_shapes(options->format))
        return options->format == BOXES_YOLO_POSE ? SHAPES_POSES : SHAPES_POLYGONS;
    return options->class_names.has_polygons    ? SHAPES_POLYGONS
           : options->class_names.has_keypoints ? SHAPES_POSES
                                                : SHAPES_UNKNOWN;
}

// Only the user's own order of columns lets the label files of a data set hold pixels.
static bool take_as_fractions(const Table *table, bool has_order) {
    BoxList *list = table->reader->list;
    list->in_fractions = !table->first_line_of_pixels;
    return list->in_fractions || has_order ||
           FAIL_AT_LINE(table->reader, table->first_line_of_pixels,
                        "YOLO's values are fractions of the image, but these seem to be pixels; "
                        "divide them by its width and height, or read them as pixels with "
                        "--columns class,cx,cy,w,h");
}

bool read_bare_rows(Reader *reader) {
    const BoxOptions *options = reader->options;
    Report *report = reader->report;
    BoxFormat format = options->format;
    ColumnChoice choice = options->columns;
    bool has_order = choice.order.count;
    Rows rows = {
        .rest = reader->file.text, .path = reader->file.name, .columns = choice.order.count};
    YoloShapes shapes = {.kind = stated_kind(options)};
    if (is_yolo_with_shapes(format) || (format == BOXES_DETECT && options->is_data_set))
        format = BOXES_YOLO;
    if (!has_order) {
        Evidence seen = {0};
        while (next_row(&rows, report))
            note_row(&seen, &rows);
        if (format == BOXES_DETECT)
            format = detect(reader, &seen);
        shapes.are_oriented_boxes =
            options->format == BOXES_YOLO_OBB ||
            (options->format != BOXES_YOLO_SEG && seen.convex_four_corner_rows == seen.rows);
        if (shapes.kind == SHAPES_UNKNOWN && seen.has_shapes_of_several_lengths)
            shapes.kind = SHAPES_POLYGONS;
        if (format == BOXES_YOLO && seen.leaves_image && !seen.leaves_image_with_score_second)
            add_warning(
                report,
                "boxes of %s leave the image when they are read as YOLO; all would fit with --columns class,score,cx,cy,w,h",
                reader->file.name);
        if (format == BOXES_XYWH && options->format == BOXES_DETECT)
            strcpy(reader->list->edges_option, "--rects-format xyxy");
        column_choice_parse(&choice, order_of(format, &seen), report);
        rows = (Rows){.rest = reader->file.text, .path = rows.path, .cells = rows.cells};
    }
    Table table = {.reader = reader, .columns = choice.order, .origin = format == BOXES_MOT};
    reader->list->is_mot = format == BOXES_MOT;
    // If the user has stated the columns or the format, any header is skipped.
    bool ok = add_rows(&table, &rows, has_order ? BOXES_XYWH : format, shapes,
                       has_order || options->format != BOXES_DETECT) &&
              (format != BOXES_YOLO || take_as_fractions(&table, has_order)) &&
              table_finish(&table, table.columns.geometry == GEOMETRY_CENTRE_AND_SIZE);
    free(rows.cells.items);
    reader->list->is_yolo = format == BOXES_YOLO || reader->list->in_fractions;
    if (ok && format == BOXES_XYWH && options->format == BOXES_DETECT)
        warn_of_commented_header(reader);
    return ok;
}
