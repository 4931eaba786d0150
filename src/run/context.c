#include "run/context.h"

#include <wchar.h>

void context_open(Context *context, LogHandler log) {
    *context = (Context){.locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL),
                         .earlier_log = log_handler()};
    log_set_handler(log);
    // The locale "C" is always there, and takes no memory.
    if (!context->locale)
        context->locale = newlocale(LC_ALL_MASK, "C", NULL);
    context->earlier_locale = uselocale(context->locale);
    if (mbrlen("\xc3\xa9", 2, &(mbstate_t){0}) != 2)
        log_message(
            LOG_WARNING,
            "the locale C.UTF-8 is missing or memory is short, so names and labels beyond ASCII will not show");
    temporaries_open(&context->temporaries);
}

void context_close(Context *context) {
    gpu_start_wait(&context->gpu_start);
    temporaries_close(&context->temporaries);
    log_set_handler(context->earlier_log);
    uselocale(context->earlier_locale);
    freelocale(context->locale);
}
