// The names of temporary files, .ncvtool-SYSTEM-PID-N.tmp, which tell whether their maker lives.
#pragma once

#include <stdbool.h>

// Returns a new name in the folder of `target`, for free(), or NULL if memory is short. With
// `sweeps`, the first call for a folder removes the files that killed runs left there.
char *hidden_name_beside(const char *target, bool sweeps);
