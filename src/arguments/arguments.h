// Parsing the command line into its commands, their settings and their operands.
#pragma once

#include "arguments/common_options.h"

typedef struct {
    GivenCommand commands[MAX_COMMANDS];
    size_t command_count;       // 0 if no command was named
    const Command *asked_about; // --help asks about this command. It may be NULL.
    CommonOptions common;
    const char *carried_option; // This is the first option that only --rects could use, or NULL.
    char **operands;
    // Command i has the operands from first_operands[i] up to first_operands[i + 1].
    size_t operand_count, first_operands[MAX_COMMANDS + 1];
} Arguments;

// Release the arguments whether or not it succeeds.
bool parse_arguments(int argc, char **argv, Arguments *arguments, Report *report);
void release_arguments(Arguments *arguments);

// In a chain, this adds the step's number and command to the message of a usage error.
void blame_command(const Arguments *arguments, size_t step, Report *report);
