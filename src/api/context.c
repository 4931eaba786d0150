#include "api/context.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "api/read.h"

const char *ncv_version(void) {
    return NCVTOOL_VERSION;
}

NcvContext *ncv_open(const NcvLog *log) {
    NcvContext *context = malloc(sizeof *context);
    if (context)
        *context = (NcvContext){.users = 1, .log = log ? *log : (NcvLog){0}};
    return context;
}

void context_release(NcvContext *context) {
    if (--context->users == 0)
        free(context);
}

void ncv_close(NcvContext *context) {
    if (!context)
        return;
    close_idle_readers(context);
    context_release(context);
}

void ncv_cancel(NcvContext *context) {
    context->is_cancelled = true;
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

void ncv_default_options(NcvOptions *options) {
    *options = (NcvOptions){.channels = 3, .std = {1, 1, 1, 1}};
}
