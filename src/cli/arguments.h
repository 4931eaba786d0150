// The command line to a command, its settings and its operands.
#pragma once

#include "cli/common_options.h"

typedef struct {
    const Command *command; // NULL if none was named
    void *settings;
    CommonOptions common;
    char **operands;
    size_t operand_count;
} Arguments;

// Release the arguments whether or not it succeeds.
bool parse_arguments(int argc, char **argv, Arguments *arguments, Report *report);
void release_arguments(Arguments *arguments);
