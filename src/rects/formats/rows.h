// Splits text into rows of cells where nothing says what separates them: spaces, tabs, commas or
// semicolons, with brackets, blank lines and comments ignored.
#pragma once

#include "base/array.h"
#include "rects/span.h"

typedef ARRAY_OF(Span) Cells;

// To initialise it, set `rest` to the text to split, optionally set `columns`, and zero the other
// members. Free `cells.items` afterwards.
typedef struct {
    Span rest, rest_of_line;
    // This is the number of columns, or 0 if it is unknown. If a single kind of separator splits a
    // line into this many cells, they may contain spaces.
    size_t columns;
    // If this is not 0, it separates the current line's cells, and commas are decimal marks.
    char separator;
    const char *path; // Errors name this file.
    size_t line;
    Cells cells;
    // These say what separates the row's cells. Spaces beside a comma do not count.
    bool has_commas, has_spaces;
} Rows;

// Returns whether the line opens or closes a block of code in Markdown.
bool is_fence(Span line);

// Returns false at the end or on failure.
bool next_row(Rows *rows, Report *report);

// Returns the row's original text from cell `first` to cell `last`, for a label or a path that
// contains spaces.
Span row_text(const Rows *rows, size_t first, size_t last);
