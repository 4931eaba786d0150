#include "base/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

static LogHandler current_handler;
static void *current_context;

void log_set_handler(LogHandler handler, void *context) {
    current_handler = handler;
    current_context = context;
}

void log_about(LogLevel level, const char *file, const char *format, ...) {
    if (!current_handler)
        return;
    char message[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    current_handler(current_context, level, file, message);
}
