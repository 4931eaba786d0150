// Turns rows of cells into boxes, once the columns are known.
#pragma once

#include "rects/formats/number.h"
#include "rects/formats/reader.h"
#include "rects/formats/rows.h"

// To initialise it, set the first three members and zero the rest.
typedef struct {
    Reader *reader;
    Columns columns;
    double origin; // the coordinate of the first pixel: 0 or 1
    DecimalMarks marks;
    // These describe the coordinates seen so far.
    bool exceeds_unit, has_fractions;
    size_t first_line_of_pixels; // This is the first line with a value that is no fraction, or 0.
    double sums[4];              // the sum so far of each coordinate column
    // If there is no file column, this is the column that names an image in the first row, counted
    // from 1. It is 0 if there is none.
    size_t image_column;
    uint64_t first_image_hash;
} Table;

bool table_add_row(Table *table, const Span *cells, size_t count, size_t line);
// Works like table_add_row, for a row whose class may run over several cells.
bool table_add_loose_row(Table *table, Rows *rows);

// Call this after the last row. If `may_be_fractions` is set, coordinates that all lie between
// about 0 and 1 are taken as fractions of the image.
bool table_finish(Table *table, bool may_be_fractions);
