// Rows of cells to boxes, once the columns are known.
#pragma once

#include "rects/formats/number.h"
#include "rects/formats/reader.h"
#include "rects/formats/rows.h"

// Zero but for the first three.
typedef struct {
    Reader *reader;
    Columns columns;
    double origin; // what the file calls the first row and column
    DecimalMarks marks;
    bool exceeds_unit, has_fractions; // of the coordinates so far
    double sums[4];                   // of those
    // Where no column is the file's: one that names an image in the first row, plus one.
    size_t image_column;
    uint64_t first_image_hash;
} Table;

bool table_add_row(Table *table, const Span *cells, size_t count, size_t line);
// The same, for a row whose class may run over several cells.
bool table_add_loose_row(Table *table, Rows *rows);

// After the last row. `may_be_fractions` lets coordinates that are all about 0 to 1 be fractions.
bool table_finish(Table *table, bool may_be_fractions);
