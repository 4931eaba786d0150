#include "rects/formats/number.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_NUMBER_BYTES = 400, // enough for 1e308 written out in full
    MAX_DIGITS = 19,        // These fit in 64 bits.
};

// Returns digits / 10^decimals, correctly rounded. The quotient by 5^decimals is worked out to 63
// bits or more, and its last bit notes a remainder, so converting it rounds only once.
static double long_quotient(uint64_t digits, int decimals) {
    __extension__ typedef unsigned __int128 Wide;
    uint64_t divisor = 1;
    for (int i = 0; i < decimals; i++)
        divisor *= 5;
    int shift = __builtin_clzll(digits) + 63 - __builtin_clzll(divisor);
    Wide dividend = (Wide)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (Wide)quotient * divisor != dividend;
    return ldexp((double)quotient, -shift - decimals);
}

// Data sets hold millions of such numbers, and strtod would be half of their loading time.
bool take_decimal(Span *rest, double *value) {
    static const double powers[MAX_DIGITS] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                              1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                              1e14, 1e15, 1e16, 1e17, 1e18};
    const char *at = rest->start, *end = span_end(*rest);
    uint64_t digits = 0;
    for (; at < end && is_digit(*at); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    size_t whole_count = (size_t)(at - rest->start), decimals = 0;
    if (at < end && *at == '.')
        for (at++; at < end && is_digit(*at); at++, decimals++)
            digits = digits * 10 + (uint64_t)(*at - '0');
    if (!whole_count || whole_count + decimals > MAX_DIGITS)
        return false;
    // Where both numbers are exact doubles, one division rounds as strtod does.
    *value = digits <= UINT64_C(1) << 53 ? (double)(int64_t)digits / powers[decimals]
                                         : long_quotient(digits, (int)decimals);
    *rest = span_between(at, end);
    return true;
}

bool parse_number(Span text, double *value) {
    if (!text.length || text.length >= MAX_NUMBER_BYTES)
        return false;
    bool is_negative = text.start[0] == '-';
    Span rest = {text.start + is_negative, text.length - is_negative};
    if (take_decimal(&rest, value) && !rest.length) {
        *value = is_negative ? -*value : *value;
        return true;
    }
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

bool parse_id(Span text, double *id) {
    return parse_number(text, id) && is_whole(*id) && *id >= 0 && *id < 0x1p53;
}

bool is_set_flag(Span text) {
    double value;
    return text.length &&
           (parse_number(text, &value) ? value == 1 : index_among(text, "true") == 0);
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
