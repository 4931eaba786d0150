// A failure on its way to the library's caller, in less memory than a Report takes.
#pragma once

#include "api/ncv.h"
#include "base/report.h"

typedef struct Fault {
    struct Fault *next; // Faults may form a list.
    Failure failure;
    bool ends_epoch; // It is not to be skipped, since it is no fault of one input.
    bool blames_system;
    const char *file, *cause;
} Fault;

// `file` may be NULL. If memory is short, this returns a shared fault that says so and ends the
// epoch.
Fault *fault_of(const Report *report, const char *file);
// The same for a failure that no input is to blame for.
Fault *fault_of_run(const Report *report);
// Frees the whole list, which may be empty.
void fault_release(Fault *fault);

// These fill `error` unless it is NULL, and return its status.
NcvStatus set_error(NcvError *error, NcvStatus status, const char *file, const char *cause);
NcvStatus error_of_fault(NcvError *error, const Fault *fault);
NcvStatus error_of_report(NcvError *error, const Report *report, const char *file);
NcvStatus error_of_cancelling(NcvError *error);
