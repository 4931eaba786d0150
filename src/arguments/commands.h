// The commands that were linked in, in alphabetical order.
#pragma once

#include "commands/command.h"

// Returns the first command if `previous` is NULL, and NULL after the last command.
const Command *command_after(const Command *previous);

// Returns NULL if no command has this name. The failure then suggests the nearest name.
const Command *find_command(const char *name, Report *report);
