// The calls that open, cancel and close a context.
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

void ncv_close(NcvContext *context) {
    if (!context)
        return;
    close_idle_readers(context);
    context_release(context);
}

void ncv_cancel(NcvContext *context) {
    context->is_cancelled = true;
}
