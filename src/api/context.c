#include "api/context.h"

#include <stdatomic.h>
#include <stdlib.h>

void context_release(NcvContext *context) {
    if (--context->users == 0)
        free(context);
}

static void write_message(void *context, LogLevel level, const char *file, const char *message) {
    static const NcvLogLevel levels[] = {[LOG_ERROR] = NCV_LOG_ERROR,
                                         [LOG_WARNING] = NCV_LOG_WARNING,
                                         [LOG_NOTICE] = NCV_LOG_NOTICE,
                                         [LOG_DETAIL] = NCV_LOG_DETAIL};
    const NcvLog *log = context;
    if (levels[level] <= log->level)
        log->write(log->user, levels[level], file, message);
}

LogHandler log_of(NcvContext *context) {
    return (LogHandler){.handle = context->log.write ? write_message : NULL,
                        .context = &context->log};
}
