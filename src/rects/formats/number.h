// Numbers as box files spell them.
#pragma once

#include "base/report.h"
#include "rects/span.h"

// Accepts a decimal point or comma, an exponent, and `nan` and `inf`.
bool parse_number(Span text, double *value);

// Takes a number such as 12 or 0.25 off `rest`, and gives the double that strtod would. Returns
// false, and takes nothing, unless `rest` starts with a digit and the number has at most 19.
bool take_decimal(Span *rest, double *value);

bool is_number(Span text);
bool is_whole(double value);
// Returns false unless the text is a whole number, from 0 up, that a double holds exactly.
bool parse_id(Span text, double *id);
// Returns whether a flag is 1 or true.
bool is_set_flag(Span text);

// 1,234 and 1.234 may each be a thousand times what they seem. Only the other numbers of the same
// file can tell. A zeroed MarkUse has seen no numbers yet.
typedef struct {
    // In some number, this mark can only be the decimal mark.
    bool is_certain;
    size_t doubtful_line;
    char doubtful[16];
} MarkUse;

typedef struct {
    MarkUse comma, point;
} DecimalMarks;

void note_decimal_mark(DecimalMarks *marks, Span number, size_t line);
bool check_decimal_marks(const DecimalMarks *marks, const char *path, Report *report);
