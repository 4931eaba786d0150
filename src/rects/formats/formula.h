// A spreadsheet runs a cell that looks like a formula, unless an apostrophe stands before it.
#pragma once

#include "rects/formats/number.h"

// Returns whether text looks like a formula, ignoring any apostrophes at its start. Text that
// already has some gets one more, so that it reads back unchanged.
static inline bool needs_apostrophe(Span text) {
    size_t first = 0;
    while (first < text.length && text.start[first] == '\'')
        first++;
    return first < text.length && strchr("=+-@\t\r", text.start[first]) && !is_number(text);
}

static inline Span without_apostrophe(Span cell) {
    Span rest = {cell.start + 1, cell.length - 1};
    return cell.length && cell.start[0] == '\'' && needs_apostrophe(rest) ? rest : cell;
}
