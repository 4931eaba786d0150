#include "rects/formats/number.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_NUMBER_BYTES = 400, // enough for 1e308 written out in full
    EXACT_DIGITS = 15,
};

// Up to 15 digits and their power of ten are exact doubles, so one division rounds as strtod does.
// Data sets hold millions of such numbers, and strtod would be half of their loading time.
static bool parse_short_decimal(Span text, double *value) {
    if (text.length > EXACT_DIGITS)
        return false;
    int64_t digits = 0, scale = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (is_digit(text.start[i])) {
            digits = digits * 10 + (text.start[i] - '0');
            scale *= 10;
        } else if (text.start[i] == '.' && i && !scale) {
            scale = 1;
        } else {
            return false;
        }
    }
    *value = scale ? (double)digits / (double)scale : (double)digits;
    return true;
}

bool parse_number(Span text, double *value) {
    if (!text.length || text.length >= MAX_NUMBER_BYTES)
        return false;
    if (parse_short_decimal(text, value))
        return true;
    if (span_has(text, 'x') || span_has(text, 'X')) // strtod reads hexadecimal
        return false;
    static const char minus_sign[] = "\xe2\x88\x92"; // U+2212
    bool has_minus_sign = text.length > 3 && memcmp(text.start, minus_sign, 3) == 0;
    char plain[MAX_NUMBER_BYTES], *end;
    size_t length = 0;
    if (has_minus_sign)
        plain[length++] = '-';
    for (size_t i = has_minus_sign ? 3 : 0; i < text.length; i++)
        plain[length++] = (char)(text.start[i] == ',' ? '.' : text.start[i]);
    plain[length] = '\0';
    *value = strtod(plain, &end);
    return end == plain + length;
}

bool is_number(Span text) {
    double value;
    return parse_number(text, &value);
}

bool is_whole(double value) {
    return isfinite(value) && value == floor(value);
}

// Returns whether the text is one to three digits that do not start with 0, then the mark, and then
// three more digits.
static bool could_group_thousands(Span digits, char mark) {
    if (digits.length < 5 || digits.length > 7 || digits.start[0] == '0')
        return false;
    for (size_t i = 0; i < digits.length; i++)
        if (i == digits.length - 4 ? digits.start[i] != mark : !is_digit(digits.start[i]))
            return false;
    return true;
}

static void note_use(MarkUse *use, char mark, Span number, size_t line) {
    if (use->is_certain || !span_has(number, mark))
        return;
    size_t sign = number.start[0] == '-' || number.start[0] == '+';
    if (!could_group_thousands((Span){number.start + sign, number.length - sign}, mark)) {
        use->is_certain = true;
    } else if (!use->doubtful_line) {
        use->doubtful_line = line;
        memcpy(use->doubtful, number.start, number.length);
    }
}

void note_decimal_mark(DecimalMarks *marks, Span number, size_t line) {
    note_use(&marks->comma, ',', number, line);
    note_use(&marks->point, '.', number, line);
}

bool check_decimal_marks(const DecimalMarks *marks, const char *path, Report *report) {
    // A point is taken as the decimal mark unless commas have proved to be. A comma is taken as the
    // decimal mark only if some number proves it.
    const MarkUse *use = marks->comma.is_certain ? &marks->point : &marks->comma;
    if (use->is_certain || !use->doubtful_line)
        return true;
    return fail_at(report, path, use->doubtful_line,
                   "%s could be thousands or a decimal; save the file with decimal points and no "
                   "thousands separators",
                   use->doubtful);
}
