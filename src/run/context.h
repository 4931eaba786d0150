// All that a program lends to its jobs. Nothing below the command line keeps any of this in a
// global, so each thread of a program can run jobs in a context of its own.
#pragma once

#include <locale.h>

#include "base/log.h"
#include "outputs/files/temporary.h"
#include "run/gpu_start.h"

// It runs one job at a time, and stays in place while it is open.
typedef struct {
    locale_t locale, earlier_locale;
    LogHandler earlier_log;
    Temporaries temporaries;
    GpuStart gpu_start;
    _Atomic bool is_cancelled;
} Context;

// Until it is closed, the calling thread and those that its jobs start send their messages to
// `log`, and read numbers and UTF-8 alike whatever the program's locale is.
void context_open(Context *context, LogHandler log);
// The thread that opened it calls this. It waits for CUDA if that is still starting.
void context_close(Context *context);

// Any thread may call this. The running job, and any later one, fails as FAILURE_CANCELLED. The
// inputs that it has finished keep their results, and the others leave nothing behind.
static inline void context_cancel(Context *context) {
    context->is_cancelled = true;
}
