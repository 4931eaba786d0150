#include "base/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void record(Report *report, Failure failure,
                                                         const char *format, va_list arguments) {
    if (failed(report))
        return;
    report->failure = failure;
    vsnprintf(report->cause, sizeof report->cause, format, arguments);
}

bool fail(Report *report, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(report, FAILURE_DATA, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_as(Report *report, Failure failure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(report, failure, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_at(Report *report, const char *file, size_t line, const char *format, ...) {
    if (failed(report))
        return false;
    char cause[REPORT_CAUSE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    // A very long path loses its beginning, so that the cause always fits.
    size_t length = strlen(file), room = REPORT_CAUSE_BYTES / 2;
    const char *cut = length > room ? "..." : "";
    file += length - min_size(length, room);
    report->names_its_file = true;
    if (line == 0)
        return fail(report, "%s%s: %s", cut, file, cause);
    return fail(report, "%s%s:%zu: %s", cut, file, line, cause);
}

Report *blame_system(Report *report) {
    report->blames_system |= !failed(report);
    return report;
}

bool fail_out_of_memory(Report *report) {
    return fail(blame_system(report), "out of memory");
}

void add_warning(Report *report, const char *format, ...) {
    if (report->warning_count == REPORT_MAX_WARNINGS)
        return;
    char *text = report->warnings[report->warning_count];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, REPORT_WARNING_BYTES, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < report->warning_count; i++)
        if (strcmp(report->warnings[i], text) == 0)
            return;
    report->warning_count++;
}

void report_merge(Report *report, const Report *from, const char *file) {
    for (size_t i = 0; i < from->warning_count; i++)
        add_warning(report, "%s%s%s", file ? file : "", file ? ": " : "", from->warnings[i]);
    if (!failed(from) || failed(report))
        return;
    if (file && !from->names_its_file) {
        fail_at(report, file, 0, "%s", from->cause);
    } else {
        fail(report, "%s", from->cause);
        report->names_its_file = from->names_its_file;
    }
    report->failure = from->failure;
    report->blames_system = from->blames_system;
}
