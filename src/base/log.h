// Messages that belong to no single input. They go nowhere until a handler is installed.
#pragma once

#include "base/base.h"

typedef enum {
    LOG_ERROR,
    LOG_WARNING,
    LOG_NOTICE, // shown unless the user asked for quiet
    LOG_DETAIL, // shown if the user asked for more
} LogLevel;

// Any thread may call the handler. `file` is what the message is about, or NULL.
typedef void (*LogHandler)(void *context, LogLevel level, const char *file, const char *message);

// Install it before threads start. NULL discards messages.
void log_set_handler(LogHandler handler, void *context);
void log_about(LogLevel level, const char *file, const char *format, ...) PRINTF_LIKE(3);
#define log_message(level, ...) log_about(level, NULL, __VA_ARGS__)
