// Help, from the command tables.
#pragma once

#include "commands/command.h"

void print_overview(FILE *out);
void print_command_help(const Command *command, FILE *out);
