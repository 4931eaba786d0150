#include "base/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local LogHandler current;

void log_set_handler(LogHandler handler) {
    current = handler;
}

LogHandler log_handler(void) {
    return current;
}

void log_about(LogLevel level, const char *file, const char *format, ...) {
    if (!current.handle)
        return;
    char message[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    current.handle(current.context, level, file, message);
}
