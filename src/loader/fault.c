#include "loader/fault.h"

#include <stdlib.h>
#include <string.h>

static Fault out_of_memory = {
    .failure = FAILURE_DATA, .ends_epoch = true, .file = "", .cause = "out of memory"};

Fault *fault_of(const Report *report, const char *file) {
    file = file ? file : "";
    Fault *fault = malloc(sizeof *fault + strlen(file) + strlen(report->cause) + 2);
    if (!fault)
        return &out_of_memory;
    char *name = (char *)(fault + 1), *cause = stpcpy(name, file) + 1;
    stpcpy(cause, report->cause);
    *fault = (Fault){.failure = report->failure,
                     .ends_epoch = !*file || report->failure == FAILURE_DEVICE ||
                                   report->failure == FAILURE_NO_DEVICE ||
                                   report->failure == FAILURE_CANCELLED,
                     .blames_system = report->blames_system,
                     .file = name,
                     .cause = cause};
    return fault;
}

Fault *fault_of_run(const Report *report) {
    return fault_of(report, NULL);
}

void fault_release(Fault *fault) {
    for (Fault *next; fault && fault != &out_of_memory; fault = next) {
        next = fault->next;
        free(fault);
    }
}

static NcvStatus status_of(Failure failure) {
    switch (failure) {
    case FAILURE_NONE:
        return NCV_OK;
    case FAILURE_USAGE:
        return NCV_ERROR_USAGE;
    case FAILURE_NO_DEVICE:
    case FAILURE_DEVICE:
        return NCV_ERROR_DEVICE;
    case FAILURE_CANCELLED:
        return NCV_ERROR_CANCELLED;
    default:
        return NCV_ERROR_DATA;
    }
}

NcvStatus set_error(NcvError *error, NcvStatus status, const char *file, const char *cause) {
    if (error) {
        error->status = status;
        snprintf(error->file, sizeof error->file, "%s", file ? file : "");
        snprintf(error->cause, sizeof error->cause, "%s", cause);
    }
    return status;
}

NcvStatus error_of_fault(NcvError *error, const Fault *fault) {
    return set_error(error, status_of(fault->failure), fault->file, fault->cause);
}

NcvStatus error_of_report(NcvError *error, const Report *report, const char *file) {
    return set_error(error, status_of(report->failure), file, failed(report) ? report->cause : "");
}

NcvStatus error_of_cancelling(NcvError *error) {
    return set_error(error, NCV_ERROR_CANCELLED, NULL, "the context was cancelled");
}
