// Standard error: messages, and the progress line that they must not garble.
#pragma once

#include <stdio.h>

#include "base/log.h"
#include "base/report.h"

// Returns the log handler, which shows levels up to `most_shown`.
LogHandler console_open(LogLevel most_shown);

// Writes a report's warnings and failure as they would be shown. `file` may be NULL.
void write_report(const Report *report, const char *file, FILE *out);

// Prints ready text on standard error or standard output.
void console_print(const char *text, size_t length, FILE *out);

// These two show the progress line, once a run on a terminal has taken a while.
void console_show_progress(size_t done, size_t total, double elapsed_ms);
void console_show_share(double share, double elapsed_ms);
void console_hide_progress(void);

bool console_logged_an_error(void);
