// What the library's calls share of a context.
#pragma once

#include <sys/types.h>

#include "api/ncv.h"
#include "base/log.h"

struct NcvContext {
    _Atomic size_t users; // The caller is one, and each loader is another.
    NcvLog log;
    _Atomic bool is_cancelled;
    struct Reader *idle_readers; // ncv_read keeps these for later calls, the latest first.
};

LogHandler log_of(NcvContext *context);
void context_release(NcvContext *context);
