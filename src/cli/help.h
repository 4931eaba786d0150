// Help, from the command tables.
#pragma once

#include "commands/command.h"

// A command that gives text has few options, so its brief help is its full help.
typedef enum {
    HELP_BRIEF, // This is for --help, and has at most 50 lines.
    HELP_FULL,  // This is for --help-all.
} HelpLength;

void print_overview(HelpLength length, FILE *out);
void print_command_help(const Command *command, HelpLength length, FILE *out);
