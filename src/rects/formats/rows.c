#include "rects/formats/rows.h"

#include "rects/figures.h"
#include "rects/formats/number.h"

enum {
    BOX_CELLS = 4,
    MAX_ROW_CELLS = 2 * MAX_VERTICES + 2, // A YOLO polygon also has a class and a score.
};

static bool is_opening(char c) {
    return c == '[' || c == '(' || c == '{';
}

static bool is_closing(char c) {
    return c == ']' || c == ')' || c == '}';
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

// Two of these in a row have an empty cell between them.
static bool is_firm_separator(const Rows *rows, char c) {
    return c == ';' || (c == ',' && !rows->separator);
}

static bool ends_cell(const Rows *rows, char c) {
    return is_blank(c) || is_firm_separator(rows, c) || is_opening(c) || is_closing(c);
}

// As in "item #2", a # before a digit goes on with a label that has begun. `mark` is its index.
static bool numbers_a_label(Span line, size_t mark) {
    if (mark + 1 == line.length || !is_digit(line.start[mark + 1]))
        return false;
    const char *end = span_end(trimmed((Span){line.start, mark})), *word = end;
    while (word > line.start && !is_blank(word[-1]) && !is_closing(word[-1]) &&
           !strchr(",;\"", word[-1]))
        word--;
    return word < end && !is_number(span_between(word, end));
}

static Span without_comment(Span line) {
    bool is_quoted = false;
    for (size_t i = 0; i < line.length; i++) {
        is_quoted ^= line.start[i] == '"';
        if (line.start[i] == '#' && !is_quoted &&
            (i == 0 || (is_blank(line.start[i - 1]) && !numbers_a_label(line, i))))
            return (Span){line.start, i};
    }
    return line;
}

// Returns whether `separator` alone splits the line into a box's numbers, in which case its commas
// are decimal marks. Semicolons and tabs must give four numbers. Spaces must give five, as in a
// YOLO row, since 1,2 3,4 5,6 7,8 may be four points.
static bool separates_box(Span line, char separator) {
    size_t numbers = 0;
    while (line.length) {
        Span cell = trimmed(take_until(&line, separator));
        while (cell.length && is_opening(cell.start[0]))
            cell = (Span){cell.start + 1, cell.length - 1};
        while (cell.length && is_closing(cell.start[cell.length - 1]))
            cell.length--;
        numbers += is_number(cell) && cell.start[cell.length - 1] != ',';
    }
    return numbers >= (separator == ' ' ? BOX_CELLS + 1 : BOX_CELLS);
}

bool is_fence(Span line) {
    line = trimmed(line);
    return line.length >= 3 && (!memcmp(line.start, "```", 3) || !memcmp(line.start, "~~~", 3));
}

static bool next_line(Rows *rows) {
    Span line;
    if (!take_line(&rows->rest, &line))
        return false;
    rows->line++;
    bool is_hint_to_excel = line.length == 5 && memcmp(line.start, "sep=", 4) == 0;
    line = rows->rest_of_line =
        is_hint_to_excel || is_fence(line) ? (Span){line.start, 0} : without_comment(trimmed(line));
    rows->separator = '\0';
    for (const char *choice = " \t;"; *choice && span_has(line, ','); choice++)
        if (span_has(line, *choice) && separates_box(line, *choice))
            rows->separator = *choice;
    return true;
}

static Span take_cell(const Rows *rows, const char **at, const char *end) {
    const char *start = *at;
    const char *quote = *start == '"' ? memchr(start + 1, '"', (size_t)(end - start - 1)) : NULL;
    if (quote) {
        *at = quote + 1;
        return trimmed(span_between(start + 1, quote));
    }
    while (*at < end && !ends_cell(rows, **at))
        ++*at;
    return trimmed(span_between(start, *at));
}

static bool split_row(Rows *rows, Report *report) {
    Cells *cells = &rows->cells;
    const char *at = rows->rest_of_line.start, *end = span_end(rows->rest_of_line);
    bool expects_cell = true, has_closed = false;
    while (at < end) {
        if (cells->count > MAX_ROW_CELLS)
            return fail_at(report, rows->path, rows->line,
                           "a row has more than the limit of %d values; simplify its shape",
                           MAX_ROW_CELLS);
        // [[1, 2, 3, 4], [5, 6, 7, 8]] is two rows, but (1, 2), (3, 4) is one.
        if (is_opening(*at) && has_closed && cells->count >= BOX_CELLS)
            break;
        if (!ends_cell(rows, *at)) {
            if (!ARRAY_APPEND(*cells, take_cell(rows, &at, end), report))
                return false;
            rows->has_spaces |= !expects_cell;
            expects_cell = has_closed = false;
            continue;
        }
        if (is_firm_separator(rows, *at)) {
            if (expects_cell && !ARRAY_APPEND(*cells, span_between(at, at), report))
                return false;
            expects_cell = true;
            rows->has_commas |= *at == ',';
        }
        has_closed |= is_closing(*at++);
    }
    rows->rest_of_line = span_between(at, end);
    while (cells->count && !cells->items[cells->count - 1].length)
        cells->count--;
    return true;
}

// Splits a line at a single kind of separator, if that gives the known number of columns. This
// allows names with spaces in any column, and empty cells between tabs.
static bool split_at_one_separator(Rows *rows, Report *report) {
    Span line = rows->rest_of_line;
    if (!rows->columns || span_has(line, '"'))
        return false;
    for (const char *separator = "\t;,"; *separator; separator++) {
        size_t numbers = 0;
        for (Span rest = line; rest.length;) {
            Span cell = trimmed(take_until(&rest, *separator));
            numbers += is_number(cell);
            if ((cell.length && is_opening(cell.start[0])) ||
                !ARRAY_APPEND(rows->cells, cell, report)) {
                numbers = 0;
                break;
            }
        }
        if (rows->cells.count == rows->columns && numbers >= BOX_CELLS) {
            rows->rest_of_line = span_between(span_end(line), span_end(line));
            return true;
        }
        rows->cells.count = 0;
    }
    return false;
}

bool next_row(Rows *rows, Report *report) {
    for (rows->cells.count = 0; !rows->cells.count;) {
        rows->has_commas = rows->has_spaces = false;
        if ((!rows->rest_of_line.length && !next_line(rows)) ||
            !(split_at_one_separator(rows, report) || split_row(rows, report)))
            return false;
    }
    return true;
}

Span row_text(const Rows *rows, size_t first, size_t last) {
    while (first < last && !rows->cells.items[first].length)
        first++;
    Span text = span_between(rows->cells.items[first].start, span_end(rows->cells.items[last]));
    // Extend the text to close any brackets that open within it, as in "cell (dead)".
    size_t open = 0;
    for (size_t i = 0; i < text.length; i++)
        open = open + is_opening(text.start[i]) - (open && is_closing(text.start[i]));
    for (; open && span_end(text) < rows->rest_of_line.start && is_closing(*span_end(text)); open--)
        text.length++;
    bool is_in_quotes = text.length > 1 && text.start[0] == '\'' && span_end(text)[-1] == '\'';
    return is_in_quotes ? (Span){text.start + 1, text.length - 2} : text;
}
