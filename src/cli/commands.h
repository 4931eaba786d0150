// The commands that were linked in, in alphabetical order.
#pragma once

#include "commands/command.h"

// NULL gives the first, and the last gives NULL.
const Command *command_after(const Command *previous);

// NULL, and a failure that suggests the nearest name, if there is none.
const Command *find_command(const char *name, Report *report);
