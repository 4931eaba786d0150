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
// `log`, and use a decimal point and UTF-8 whatever the program's locale is. Each job takes a share
// of the memory that is free as it starts, so give `max_memory` to jobs that run side by side.
void context_open(Context *context, LogHandler log);
// The thread that opened it calls this. It waits for CUDA if that is still starting.
void context_close(Context *context);

// Any thread may call this. The running job, and any later one, fails as FAILURE_CANCELLED. Inputs
// that are held whole and have begun still finish. Streamed ones stop after a strip, and leave no
// files.
static inline void context_cancel(Context *context) {
    context->is_cancelled = true;
}
