// Commands and options that other tools have, and what does their job here.
#pragma once

#include "commands/command.h"

typedef struct {
    const char *words; // Spaces separate them.
    const char *goal;  // The message goes on with ", use" and the advice.
    // This is an option for the same command, or else the start of another command line.
    const char *advice;
    const char *only_for; // If this is not NULL, the hint suits only the command of this name.
} Hint;

// Both return NULL if there is no hint. An option's name has no dashes, and `command` may be NULL.
const Hint *hint_for_command(const char *name);
const Hint *hint_for_option(const char *name, const Command *command);

// Whether the text is a whole number that --quality takes.
bool is_quality(const char *text);
// Fails with the hint for -q that is followed by such a number.
bool refuse_quiet_for_quality(const char *number, Report *report);
