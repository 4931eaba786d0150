// Splits text into rows of cells where nothing says what separates them: spaces, tabs, commas or
// semicolons, with brackets, blank lines and comments ignored.
#pragma once

#include "base/array.h"
#include "rects/span.h"

typedef ARRAY_OF(Span) Cells;

// Zero but for `rest`, the text to split, and `columns`. Free `cells.items` afterwards.
typedef struct {
    Span rest, rest_of_line;
    size_t columns; // if known; a line that one separator cuts into as many keeps its spaces
    char separator; // of this line, where it has one that spares commas and spaces
    size_t line;
    Cells cells;
    bool has_commas, has_spaces; // between cells; spaces beside a comma do not count
} Rows;

// False at the end or on failure.
bool next_row(Rows *rows, Report *report);

// The row's own text from one cell to another, for a label or a path that has spaces in it.
Span row_text(const Rows *rows, size_t first, size_t last);
