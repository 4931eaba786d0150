// Messages that belong to no single input. Each thread has its own handler, so that two jobs in one
// process do not share one. A thread that has none discards its messages.
#pragma once

#include "base/base.h"

typedef enum {
    LOG_ERROR,
    LOG_WARNING,
    LOG_NOTICE, // This is shown unless the user asked for quiet.
    LOG_DETAIL, // This is shown if the user asked for more.
} LogLevel;

typedef struct {
    // Several threads may call it at once. `file` is what the message is about, or NULL.
    void (*handle)(void *context, LogLevel level, const char *file, const char *message);
    void *context;
} LogHandler;

// These apply to the calling thread, and thread_start passes the handler on.
void log_set_handler(LogHandler handler);
LogHandler log_handler(void);

void log_about(LogLevel level, const char *file, const char *format, ...) PRINTF_LIKE(3);
#define log_message(level, ...) log_about(level, NULL, __VA_ARGS__)
