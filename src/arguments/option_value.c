#include "arguments/option_value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments/spelling.h"
#include "ops/operation.h"

static bool refuse(const Option *option, const char *text, const char *wanted, Report *report) {
    return fail_as(report, FAILURE_USAGE, "--%s takes %s, not '%s'", option->name, wanted, text);
}

bool take_count(const char **text, size_t *count) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    errno = 0;
    *count = (size_t)strtoll(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool set_integer(const Option *option, const char *text, int64_t *value, Report *report) {
    char *end = NULL, wanted[96];
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end > text && !*end && !errno && *value >= option->min && *value <= option->max)
        return true;
    if (option->max == INT64_MAX && !errno)
        snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " up", option->min);
    else
        snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " to %" PRId64, option->min,
                 option->max);
    return refuse(option, text, wanted, report);
}

static bool set_number(const Option *option, const char *text, double *value, Report *report) {
    char *end = NULL;
    *value = strtod(text, &end);
    return (end > text && !*end && isfinite(*value)) ||
           refuse(option, text, "a finite number, such as 0.5", report);
}

const char *join_choices(const Option *option, const char *separator,
                         char text[CHOICES_TEXT_BYTES]) {
    text[0] = '\0';
    for (size_t i = 0; option->choices[i]; i++) {
        size_t used = strlen(text);
        snprintf(text + used, CHOICES_TEXT_BYTES - used, "%s%s", i ? separator : "",
                 option->choices[i]);
    }
    return text;
}

static bool set_choice(const Option *option, const char *text, int *value, Report *report) {
    Suggestion suggestion = {.typed = text};
    for (*value = 0; option->choices[*value]; ++*value) {
        if (strcasecmp(option->choices[*value], text) == 0)
            return true;
        consider(&suggestion, option->choices[*value]);
    }
    char choices[CHOICES_TEXT_BYTES];
    const char *nearest = suggestion.nearest;
    return fail_as(report, FAILURE_USAGE, "--%s takes one of %s, not '%s'%s%s%s", option->name,
                   join_choices(option, ", ", choices), text, nearest ? "; did you mean '" : "",
                   nearest ? nearest : "", nearest ? "'?" : "");
}

static bool set_size(const Option *option, const char *text, Size *size, Report *report) {
    const char *next = text;
    bool takes_square = option->kind == OPTION_SIDES, is_size = take_count(&next, &size->width);
    if (takes_square && !*next)
        size->height = size->width;
    else
        is_size = is_size && tolower((unsigned char)*next++) == 'x' &&
                  take_count(&next, &size->height) && !*next;
    return (is_size && size->width && size->height) ||
           refuse(option, text,
                  takes_square ? "a size from 1 up, such as 256 or 640x480"
                               : "a width and a height from 1 up, such as 640x480",
                  report);
}

static bool set_bytes(const Option *option, const char *text, size_t *bytes, Report *report) {
    static const char units[] = "KMGT";
    char *end = NULL;
    double amount = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        amount = ldexp(amount, 10 * (int)(unit - units + 1));
        end += 1 + (end[1] == 'i');
    }
    end += toupper((unsigned char)*end) == 'B';
    if (*end || !(amount >= 1 && amount < 0x1p62))
        return refuse(option, text, "an amount of memory, such as 512M or 8G", report);
    *bytes = (size_t)amount;
    return true;
}

bool set_option(const Option *option, const char *text, void *settings, Report *report) {
    void *value = (char *)settings + option->offset;
    switch (option->kind) {
    case OPTION_FLAG:
        *(bool *)value = true;
        return true;
    case OPTION_INTEGER:
        return set_integer(option, text, value, report);
    case OPTION_NUMBER:
        return set_number(option, text, value, report);
    case OPTION_CHOICE:
        return set_choice(option, text, value, report);
    case OPTION_SIZE:
    case OPTION_SIDES:
        return set_size(option, text, value, report);
    case OPTION_BYTES:
        return set_bytes(option, text, value, report);
    case OPTION_TEXT:
    case OPTION_PATH:
        break;
    }
    *(const char **)value = text;
    return *text || option->kind == OPTION_TEXT || refuse(option, text, "a path", report);
}
