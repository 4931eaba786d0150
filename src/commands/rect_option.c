#include "commands/rect_option.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

static int64_t end_of(int64_t start, int64_t length) {
    return start > 0 && length > INT64_MAX - start ? INT64_MAX : start + length;
}

bool parse_rect(const char *text, Area *area, Report *report) {
    int64_t fields[4];
    const char *next = text;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        char *end;
        errno = 0;
        fields[i] = strtoll(next, &end, 10);
        bool is_number = end != next && errno == 0;
        while (isspace((unsigned char)*end))
            end++;
        if (!is_number || *end != (i + 1 < COUNT_OF(fields) ? ',' : '\0'))
            return fail_as(report, FAILURE_USAGE,
                           "--rect '%s' is not a rectangle; give four whole numbers, X,Y,W,H",
                           text);
        next = end + 1;
    }
    if (fields[2] < 0 || fields[3] < 0)
        return fail_as(report, FAILURE_USAGE,
                       "--rect '%s' has a negative size; give the top left corner, then the width "
                       "and height",
                       text);
    *area =
        (Area){fields[0], fields[1], end_of(fields[0], fields[2]), end_of(fields[1], fields[3])};
    return true;
}
