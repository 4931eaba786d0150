#include "rects/formats/table.h"

#include <math.h>

#include "rects/formats/formula.h"
#include "rects/match.h"

typedef struct {
    Table *table;
    const Span *cells;
    size_t count, line;
} Row;

static Span cell_of(const Row *row, Role role) {
    size_t column = row->table->columns.of[role];
    return column < row->count ? trimmed(row->cells[column]) : span_of("");
}

// Returns false for an empty cell, and on failure.
static bool take_number(const Row *row, Role role, double *value) {
    Span cell = cell_of(row, role);
    if (!cell.length)
        return false;
    if (parse_number(cell, value)) {
        note_decimal_mark(&row->table->marks, cell, row->line);
        return true;
    }
    if (index_among(cell, "NA N/A #N/A null none -") >= 0)
        return false;
    return FAIL_AT_LINE(row->table->reader, row->line,
                        "'%.*s' in column %zu is not a number; correct it, or say what the "
                        "columns are with --columns",
                        QUOTED(cell), row->table->columns.of[role] + 1);
}

static Box box_of(const Table *table, const double v[4]) {
    double x = v[0] - table->origin, y = v[1] - table->origin;
    if (table->columns.geometry == GEOMETRY_EDGES)
        return box_from_edges(x, y, v[2], v[3]);
    if (table->columns.geometry == GEOMETRY_CORNER_AND_SIZE)
        return box_from_size(x, y, v[2], v[3]);
    return box_from_edges(x - v[2] / 2, y - v[3] / 2, x + v[2] / 2, y + v[3] / 2);
}

static uint32_t take_entry(const Row *row) {
    const Table *table = row->table;
    BoxList *list = table->reader->list;
    uint32_t number =
        box_list_entry(list, without_apostrophe(cell_of(row, ROLE_FILE)), table->reader->report);
    if (number == NO_NAME)
        return NO_NAME;
    Entry *entry = &list->entries.items[number];
    entry->is_numbered = table->columns.files_are_numbered;
    take_number(row, ROLE_IMAGE_WIDTH, &entry->width);
    take_number(row, ROLE_IMAGE_HEIGHT, &entry->height);
    return number;
}

// A column of images under an unknown header would put every box on every image. It may also name
// masks or crops, so this only warns.
static void watch_for_images(const Row *row) {
    Table *table = row->table;
    for (size_t i = row->count; !table->reader->list->boxes.count && i-- > 0;) {
        Span cell = trimmed(row->cells[i]);
        if (without_image_extension(cell).length < cell.length) {
            table->image_column = i + 1;
            table->first_image_hash = span_hash(cell);
        }
    }
    size_t column = table->image_column;
    if (!column || column > row->count ||
        span_hash(trimmed(row->cells[column - 1])) == table->first_image_hash)
        return;
    add_warning(table->reader->report,
                "column %zu of %s names several images, yet all boxes go to every image; make it "
                "the file column with --columns, as in file=HEADER",
                column, table->reader->file.name);
    table->image_column = 0;
}

// Data sets of receipts have a class called "total". So if the word is in the class column, the
// row's numbers must also be the sums of the rows above.
static bool is_row_of_totals(const Row *row) {
    const Table *table = row->table;
    size_t column = 0;
    while (column < row->count && !trimmed(row->cells[column]).length)
        column++;
    bool is_class = false;
    for (size_t i = column; i < row->count && !is_class; i++) {
        Span cell = trimmed(row->cells[i]);
        if (cell.length < 3 || is_digit(cell.start[0]) ||
            (index_among(cell, "total totals total: sum") < 0 && !span_is(cell, "Grand Total")))
            continue;
        if (i != table->columns.of[ROLE_CLASS] &&
            (i == column || i == table->columns.of[ROLE_FILE]))
            return true;
        is_class = i == table->columns.of[ROLE_CLASS];
    }
    for (size_t i = 0; i < 4 && is_class; i++) {
        double value;
        if (parse_number(cell_of(row, geometry_roles(table->columns.geometry)[i]), &value) &&
            !(fabs(value - table->sums[i]) <= 1e-4 * fabs(value)))
            return false;
    }
    return is_class;
}

bool table_add_row(Table *table, const Span *cells, size_t count, size_t line) {
    Reader *reader = table->reader;
    Row row = {.table = table, .cells = cells, .count = count, .line = line};
    const Role *roles = geometry_roles(table->columns.geometry);
    double values[4] = {0}, score, track;
    size_t given = 0, needed = 0;
    if (reader->list->boxes.count && is_row_of_totals(&row)) {
        add_warning(reader->report, "line %zu of %s is a row of totals, and is left out", line,
                    reader->file.name);
        return true;
    }
    for (size_t i = 0; i < 4; i++) {
        given += take_number(&row, roles[i], &values[i]);
        needed = max_size(needed, table->columns.of[roles[i]] + 1);
    }
    if (count < needed && (count > 1 || !cell_of(&row, ROLE_FILE).length))
        return FAIL_AT_LINE(reader, line,
                            "this row has %zu values where a box needs %zu; complete the row",
                            count, needed);
    if (table->columns.of[ROLE_FILE] == NO_COLUMN)
        watch_for_images(&row);
    uint32_t entry = take_entry(&row);
    // A name alone stands for an image with nothing in it.
    if (!given && cell_of(&row, ROLE_FILE).length)
        return !failed(reader->report);

    Box box = box_of(table, values);
    if (given < 4)
        box.fault = BOX_INCOMPLETE;
    for (size_t i = 0; i < 4 && box.fault == BOX_SOUND; i++) {
        table->sums[i] += values[i];
        table->exceeds_unit |= !is_about_unit(values[i]);
        table->has_fractions |= !is_whole(values[i]);
        if (!table->first_line_of_pixels && !is_near_image(values[i]))
            table->first_line_of_pixels = line;
    }
    if (take_number(&row, ROLE_SCORE, &score))
        box_set_score(&box, score);
    if (parse_number(cell_of(&row, ROLE_TRACK), &track) && track >= 0 && track < NO_TRACK)
        box.track = (uint32_t)track;
    box.is_crowd = is_set_flag(cell_of(&row, ROLE_CROWD));
    box.is_difficult = is_set_flag(cell_of(&row, ROLE_DIFFICULT));
    box.class_number =
        box_list_class(reader->list, without_apostrophe(cell_of(&row, ROLE_CLASS)), reader->report);
    return box_list_add(reader->list, box, entry, line, reader->report);
}

bool table_add_loose_row(Table *table, Rows *rows) {
    size_t count = rows->cells.count, columns = table->columns.count;
    if (count >= columns && table->columns.of[ROLE_CLASS] == columns - 1) {
        rows->cells.items[columns - 1] = row_text(rows, columns - 1, count - 1);
        count = columns;
    }
    // If the class is not the last column, the numbers after it show where it ends, unless the
    // class itself ends in a number.
    size_t first = table->columns.of[ROLE_CLASS], last = first + count - columns;
    if (count > columns && first != NO_COLUMN && rows->has_spaces &&
        !is_number(rows->cells.items[last])) {
        Span *cells = rows->cells.items;
        cells[first] = row_text(rows, first, last);
        memmove(cells + first + 1, cells + last + 1, (count - last - 1) * sizeof *cells);
        count = columns;
    }
    if (count > columns)
        return FAIL_AT_LINE(
            table->reader, rows->line,
            "this row has %zu values for %zu columns; name them all with --columns, with _ "
            "for one to skip",
            count, columns);
    return table_add_row(table, rows->cells.items, count, rows->line);
}

bool table_finish(Table *table, bool may_be_fractions) {
    Reader *reader = table->reader;
    reader->list->has_image_ids = table->columns.files_are_ids;
    reader->list->in_fractions |= may_be_fractions && table->has_fractions && !table->exceeds_unit;
    return !failed(reader->report) &&
           check_decimal_marks(&table->marks, reader->file.name, reader->report);
}
