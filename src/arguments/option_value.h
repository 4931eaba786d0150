// Parsing an option's text into its value.
#pragma once

#include "base/report.h"
#include "commands/option.h"

// Stores the value in `settings`. `text` is NULL for a flag.
bool set_option(const Option *option, const char *text, void *settings, Report *report);

// Reads decimal digits and moves past them. Returns false if there are none, or on overflow.
bool take_count(const char **text, size_t *count);

enum {
    CHOICES_TEXT_BYTES = 256,
};
// Returns `text`.
const char *join_choices(const Option *option, const char *separator,
                         char text[CHOICES_TEXT_BYTES]);
