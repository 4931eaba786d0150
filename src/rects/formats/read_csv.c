// Tables with a header row.
#include <csv.h>

#include "rects/formats/table.h"

enum {
    MAX_TITLE_LINES = 40,
};

typedef struct Csv Csv;
struct Csv {
    Table table;
    void (*take_row)(Csv *csv);
    size_t line, row_line; // a quoted cell may run over several lines
    ARRAY_OF(char) letters;
    Cells cells;
    // Where a box is one cell, its numbers count as four more columns.
    bool seeks_box_column, has_box_column;
    size_t box_column;
    uint64_t box_header_hash;
    // If the header stands in one of Markdown's blocks of code, the prose after a block is no row.
    bool is_fenced, is_in_prose;
};

static void on_cell(void *text, size_t length, void *context) {
    Csv *csv = context;
    Report *report = csv->table.reader->report;
    if (!ARRAY_RESERVE(csv->letters, length + 1, report) ||
        !ARRAY_APPEND(csv->cells, ((Span){NULL, length}), report) || !length)
        return;
    memcpy(csv->letters.items + csv->letters.count, text, length);
    csv->letters.count += length;
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    Csv *csv = context;
    // The buffer can no longer be reallocated, so the cells can now point into it.
    const char *start = csv->letters.items;
    for (size_t i = 0; i < csv->cells.count; i++) {
        csv->cells.items[i].start = start;
        start += csv->cells.items[i].length;
    }
    if (csv->letters.count && !failed(csv->table.reader->report))
        csv->take_row(csv);
    csv->letters.count = csv->cells.count = 0;
    csv->row_line = csv->line + 1;
}

// A line that starts with "#" is not always a comment: "#" may be a column's header, or start a
// name in the first column.
static bool is_comment(const Table *table, Span line) {
    const Columns *columns = &table->columns;
    bool starts_with_name =
        columns->geometry && (columns->of[ROLE_FILE] == 0 || columns->of[ROLE_CLASS] == 0);
    line = trimmed(line);
    if (!line.length || line.start[0] != '#')
        return false;
    return line.length == 1 || line.start[1] == ' ' ||
           !(starts_with_name || strchr(",;\t", line.start[1]));
}

// `text` starts at the line after csv->line. Returns false if its quoting is not valid CSV.
static bool parse(Csv *csv, Span text, char delimiter, void (*take_row)(Csv *)) {
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT_FINI | CSV_STRICT);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv->take_row = take_row;
    csv->row_line = csv->line + 1;
    csv->letters.count = csv->cells.count = 0;
    bool ok = true;
    for (Span line; ok && !failed(csv->table.reader->report) && take_line(&text, &line);) {
        bool starts_row = ++csv->line == csv->row_line;
        csv->is_in_prose ^= starts_row && csv->is_fenced && is_fence(line);
        if (starts_row && (!trimmed(line).length || is_comment(&csv->table, line) ||
                           is_fence(line) || csv->is_in_prose))
            csv->row_line++;
        else
            ok = csv_parse(&parser, line.start, line.length, on_cell, on_row, csv) == line.length &&
                 csv_parse(&parser, "\n", 1, on_cell, on_row, csv) == 1;
    }
    ok = ok && csv_fini(&parser, on_cell, on_row, csv) == 0;
    if (csv_error(&parser) == CSV_ENOMEM)
        fail_out_of_memory(csv->table.reader->report);
    csv_free(&parser);
    return ok;
}

static void note_unread_columns(Table *table, const Cells *cells) {
    for (size_t i = 0; i < cells->count; i++) {
        bool is_read = !trimmed(cells->items[i]).length;
        for (Role role = 0; role < ROLE_COUNT; role++)
            is_read |= table->columns.of[role] == i;
        if (!is_read)
            names_add(&table->reader->list->unread_fields, trimmed(cells->items[i]),
                      table->reader->report);
    }
}

static void try_header(Table *table, const Cells *cells, size_t line) {
    const ColumnChoice *choice = &table->reader->options->columns;
    if (!columns_from_header(cells->items, cells->count, choice, &table->columns))
        return;
    if (table->reader->options->notes_unread_fields)
        note_unread_columns(table, cells);
    if (table->columns.repeated.length)
        FAIL_AT_LINE(table->reader, line, "two columns are headed '%.*s'; rename one",
                     QUOTED(table->columns.repeated));
    if (table->columns.has_third_corner)
        FAIL_AT_LINE(table->reader, line,
                     "these are the corners of polygons, not boxes; for upright ones, choose the "
                     "opposite corner, as in --columns xmax=x3,ymax=y3");
    Span missing = missing_skipped_header(cells->items, cells->count, choice);
    for (Role role = 0; role < ROLE_COUNT && !missing.length; role++)
        if (table->columns.of[role] == NO_COLUMN)
            missing = choice->headers[role];
    if (missing.length)
        FAIL_AT_LINE(table->reader, line, "no column is headed '%.*s'; correct --columns",
                     QUOTED(missing));
}

static void take_header(Csv *csv) {
    Table *table = &csv->table;
    Reader *reader = table->reader;
    Cells *cells = &csv->cells;
    try_header(table, cells, csv->row_line);
    if (table->columns.geometry || !csv->seeks_box_column ||
        !ARRAY_RESERVE(*cells, 4, reader->report))
        return;
    csv->box_column = find_box_column(cells->items, cells->count, &reader->options->columns,
                                      cells->items + cells->count);
    if (csv->box_column == NO_COLUMN)
        return;
    Span header = trimmed(cells->items[csv->box_column]);
    cells->items[csv->box_column].length = 0;
    cells->count += 4;
    try_header(table, cells, csv->row_line);
    csv->has_box_column = table->columns.geometry;
    csv->box_header_hash = span_hash(header);
    if (table->columns.geometry == GEOMETRY_CORNER_AND_SIZE &&
        !reader->options->columns.maps_headers)
        snprintf(reader->list->edges_option, sizeof reader->list->edges_option,
                 "--columns 'xmax=%.*s'", QUOTED(header));
}

// Files that were joined by `cat` repeat their header.
static bool repeats_header(const Table *table, const Cells *cells) {
    size_t first = table->columns.of[geometry_roles(table->columns.geometry)[0]];
    Columns again;
    return first < cells->count && !is_number(cells->items[first]) &&
           columns_from_header(cells->items, cells->count, &table->reader->options->columns,
                               &again) &&
           memcmp(again.of, table->columns.of, sizeof again.of) == 0;
}

static void take_box_cell(Csv *csv, size_t count) {
    Table *table = &csv->table;
    Report *report = table->reader->report;
    size_t first = table->columns.count - 4;
    if (!ARRAY_RESERVE(csv->cells, table->columns.count, report))
        return;
    Span *cells = csv->cells.items;
    for (size_t i = count; i < table->columns.count; i++)
        cells[i] = span_of("");
    Span text = trimmed(cells[csv->box_column]);
    if (span_hash(text) == csv->box_header_hash)
        return;
    Rows boxes = {.rest = text, .path = table->reader->file.name, .line = csv->row_line - 1};
    size_t found = 0;
    for (; next_row(&boxes, report) && !failed(report); found++) {
        if (boxes.cells.count != 4) {
            FAIL_AT_LINE(table->reader, csv->row_line,
                         "'%.*s' is not a box; write it as [x, y, w, h]", QUOTED(text));
            break;
        }
        memcpy(cells + first, boxes.cells.items, 4 * sizeof *cells);
        table_add_row(table, cells, table->columns.count, csv->row_line);
    }
    if (!found && !failed(report))
        table_add_row(table, cells, table->columns.count, csv->row_line);
    free(boxes.cells.items);
}

static void take_box(Csv *csv) {
    Table *table = &csv->table;
    size_t count = csv->cells.count, headers = table->columns.count - (csv->has_box_column ? 4 : 0);
    while (count > headers && !csv->cells.items[count - 1].length)
        count--;
    if (count > headers)
        FAIL_AT_LINE(
            table->reader, csv->row_line,
            "this row has %zu cells under %zu headers; put quotes around a cell that holds the "
            "separator, or add the missing header",
            count, headers);
    else if (csv->has_box_column)
        take_box_cell(csv, count);
    else if (!repeats_header(table, &csv->cells))
        table_add_row(table, csv->cells.items, count, csv->row_line);
}

// pandas and R print each row's index to the left of the first header.
static void drop_index(Cells *cells, size_t header_indent, const char *text_start) {
    const char *line_start = cells->items[0].start;
    while (line_start > text_start && line_start[-1] != '\n' && line_start[-1] != '\r')
        line_start--;
    if ((size_t)(span_end(cells->items[0]) - line_start) < header_indent)
        memmove(cells->items, cells->items + 1, --cells->count * sizeof *cells->items);
}

static void take_spaced_box(Table *table, Rows *rows) {
    size_t columns = table->columns.count;
    // A class may run over several cells, but then does not start with a number.
    size_t class_column = min_size(table->columns.of[ROLE_CLASS], columns - 1);
    if (rows->cells.count > columns && is_number(rows->cells.items[class_column]))
        FAIL_AT_LINE(
            table->reader, rows->line,
            "this row has %zu values under %zu headers; add the missing header, or put quotes around "
            "a cell that has spaces",
            rows->cells.count, columns);
    else if (!repeats_header(table, &rows->cells))
        table_add_loose_row(table, rows);
}

// Reads the whole table if `line` is a header whose cells are separated by spaces.
static void try_spaced_table(Table *table, Span line, size_t number, Span below) {
    Report *report = table->reader->report;
    Rows rows = {.rest = line, .path = table->reader->file.name, .line = number - 1};
    if (next_row(&rows, report))
        try_header(table, &rows.cells, number);
    rows = (Rows){.rest = below, .path = rows.path, .line = number, .cells = rows.cells};
    while (table->columns.geometry && !failed(report) && next_row(&rows, report)) {
        if (rows.cells.count > table->columns.count)
            drop_index(&rows.cells, (size_t)(trimmed(line).start - line.start), below.start);
        take_spaced_box(table, &rows);
    }
    free(rows.cells.items);
}

static void try_delimited_table(Csv *csv, Span line, size_t number, Span below, char delimiter) {
    csv->line = number - 1;
    parse(csv, line, delimiter, take_header);
    if (csv->table.columns.geometry && !parse(csv, below, delimiter, take_box))
        FAIL_AT_LINE(csv->table.reader, csv->row_line,
                     "a quote is stray or never closed; put quotes around the whole cell, and "
                     "double those inside it");
}

// Rows of boxes come below a header, never above it.
static bool is_row_of_numbers(Reader *reader, Span line, size_t number) {
    Rows rows = {.rest = line, .path = reader->file.name, .line = number - 1};
    size_t numbers = 0, count = next_row(&rows, reader->report) ? rows.cells.count : 0;
    for (size_t i = 0; i < count; i++)
        numbers += is_number(rows.cells.items[i]);
    free(rows.cells.items);
    return numbers >= 4 && numbers + 1 >= count;
}

static bool read_table(Reader *reader, bool seeks_box_column) {
    Csv csv = {.table.reader = reader, .seeks_box_column = seeks_box_column};
    const Geometry *found = &csv.table.columns.geometry;
    Span rest = reader->file.text, line;
    for (size_t number = 1, titles = 0;
         !*found && titles < MAX_TITLE_LINES && take_line(&rest, &line); number++) {
        csv.is_fenced ^= is_fence(line);
        if (!trimmed(line).length || is_comment(&csv.table, line) || is_fence(line))
            continue;
        if (is_row_of_numbers(reader, line, number) || failed(reader->report))
            break;
        titles++;
        for (const char *delimiter = ",;\t|"; !*found && *delimiter; delimiter++)
            if (span_has(line, *delimiter))
                try_delimited_table(&csv, line, number, rest, *delimiter);
        if (!*found)
            try_spaced_table(&csv.table, line, number, rest);
    }
    free(csv.letters.items);
    free(csv.cells.items);
    return *found && table_finish(&csv.table, true);
}

// A title such as "Boxes" must not pass for a header, so a header with four coordinate columns is
// sought before one with a single box column.
bool read_csv(Reader *reader) {
    return read_table(reader, false) || (!failed(reader->report) && read_table(reader, true));
}
