// Errors and warnings as values. One report follows one piece of work upward to whoever prints it.
#pragma once

#include "base/base.h"

typedef enum {
    FAILURE_NONE,
    FAILURE_DATA,      // An input or an output failed.
    FAILURE_USAGE,     // The command line is wrong.
    FAILURE_NO_DEVICE, // The GPU that was asked for is not there.
    FAILURE_DEVICE,    // The GPU is full or has faulted, but the CPU could still do the work.
    FAILURE_DECLINED,  // One of the GPU's decoders has left the file to the CPU.
    FAILURE_NO_ROOM,   // A result has outgrown its room on the GPU, so the CPU has to encode it.
    FAILURE_LONG_LIST, // The list of an input's results does not fit in the memory allowed for it.
    FAILURE_CLOSED_PIPE, // The reader of an output has gone.
    FAILURE_CANCELLED,
} Failure;

enum {
    REPORT_CAUSE_BYTES = 1024,
    REPORT_WARNING_BYTES = 512,
    REPORT_MAX_WARNINGS = 8,
};

// A zeroed report is empty, and a report owns no memory. Texts read "cause; what to do".
typedef struct {
    Failure failure;
    bool names_its_file; // The cause starts with "FILE[:LINE]: ".
    // The input may be sound: memory ran out, a library is missing, or reading or writing failed.
    bool blames_system;
    char cause[REPORT_CAUSE_BYTES];
    size_t warning_count;
    char warnings[REPORT_MAX_WARNINGS][REPORT_WARNING_BYTES];
} Report;

static inline bool failed(const Report *report) {
    return report->failure != FAILURE_NONE;
}

// Empties a report without writing all its bytes, which would be slow for each of many small
// things.
static inline void report_clear(Report *report) {
    report->failure = FAILURE_NONE;
    report->names_its_file = report->blames_system = false;
    report->warning_count = 0;
}

// These keep only the first failure. All return false, so a caller can write `return fail(...)`.
bool fail(Report *report, const char *format, ...) PRINTF_LIKE(2);
bool fail_as(Report *report, Failure failure, const char *format, ...) PRINTF_LIKE(3);
// Blames `file` instead of the input being worked on. Line 0 means the whole file.
bool fail_at(Report *report, const char *file, size_t line, const char *format, ...) PRINTF_LIKE(4);
bool fail_out_of_memory(Report *report);
// Marks the failure that is about to be reported as the system's, and returns `report`.
Report *blame_system(Report *report);

// A repeated warning is kept once, since an operation runs once to count and once to work.
void add_warning(Report *report, const char *format, ...) PRINTF_LIKE(2);

// Adds the warnings and failure of `from`. Those that name no file get `file`, unless it is NULL.
void report_merge(Report *report, const Report *from, const char *file);

// For work that only looks ahead. Damage will be met and reported again later, but a failure of the
// system may not, so that one fails `report`. Returns whether `report` is sound.
static inline bool pass_on_failure_of_system(const Report *own, Report *report) {
    if (failed(own) && own->blames_system)
        report_merge(report, own, NULL);
    return !failed(report);
}
