#include "codec/geo/xml_text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "codec/cursor.h"

void append_format(ByteArray *text, Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *made = NULL;
    if (vasprintf(&made, format, arguments) < 0) {
        fail_out_of_memory(report);
    } else {
        append_text(text, made, report);
        free(made);
    }
    va_end(arguments);
}

void append_escaped(ByteArray *text, const char *value, bool twice, Report *report) {
    static const char *const entities[] = {
        ['&'] = "amp;", ['<'] = "lt;", ['>'] = "gt;", ['"'] = "quot;", ['\r'] = "#13;"};
    for (const uint8_t *at = (const uint8_t *)value; *at; at++) {
        if (*at < COUNT_OF(entities) && entities[*at]) {
            append_text(text, twice ? "&amp;" : "&", report);
            append_text(text, entities[*at], report);
        } else if (*at >= ' ' || *at == '\n' || *at == '\t') { // XML allows no other controls.
            append_bytes(text, (Bytes){at, 1}, report);
        }
    }
}

void append_attribute(ByteArray *text, const char *name, const char *value, Report *report) {
    if (!value)
        return;
    append_format(text, report, " %s=\"", name);
    append_escaped(text, value, false, report);
    append_text(text, "\"", report);
}

char *as_string(ByteArray *text, Report *report) {
    if (!append_zeros(text, 1, report))
        return NULL;
    text->count--;
    return (char *)text->items;
}

char *as_trimmed_string(ByteArray *text, Report *report) {
    while (text->count && is_space(text->items[text->count - 1]))
        text->count--;
    char *string = as_string(text, report);
    while (string && is_space((uint8_t)*string))
        string++;
    return string;
}

bool parse_numbers(const char *text, double *numbers, size_t count) {
    for (size_t i = 0; text && i < count; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        size_t gap = strspn(end, ", \t\r\n");
        if (end == text || (*end && !gap))
            return false;
        text = end + gap;
    }
    return text && !*text;
}

bool are_finite(const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return false;
    return true;
}
