// An input's file to a source, within the budget.
#pragma once

#include "base/file.h"
#include "run/run.h"

enum {
    MAX_UNBUDGETED_BYTES = 32 << 20, // a larger file is mapped until there is room to read it
};

// Opens the source. A large file is only mapped, since the budget has no room for it yet.
bool peek_at_input(Run *run, const Input *input, FileBuffer *file, Source *source, Report *report);

// Reads what was only mapped, and fails if it has changed since.
bool read_all_of_input(const Input *input, FileBuffer *file, Source *source, Report *report);
