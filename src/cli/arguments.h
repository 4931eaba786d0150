// The command line to its steps, their settings and their operands.
#pragma once

#include "cli/common_options.h"

typedef struct {
    GivenCommand commands[MAX_COMMANDS];
    size_t command_count;       // 0 if no command was named
    const Command *asked_about; // by --help; may be NULL
    CommonOptions common;
    const char *carried_option; // the first that was given for --rects alone; may be NULL
    char **operands;
    size_t operand_count, first_operands[MAX_COMMANDS + 1]; // of each step, and their end
} Arguments;

// Release the arguments whether or not it succeeds.
bool parse_arguments(int argc, char **argv, Arguments *arguments, Report *report);
void release_arguments(Arguments *arguments);

// In a chain, has a failure say which step it is about.
void blame_command(const Arguments *arguments, size_t step, Report *report);
