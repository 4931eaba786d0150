// Files that are not yet in their place. A signal that ends the process removes them first.
#pragma once

#include "base/report.h"

typedef struct Temporary {
    char *path; // NULL while there is no file
    struct Temporary *previous, *next;
} Temporary;

// Call it before any other thread starts.
bool watch_signals(Report *report);
// Removes every temporary file and dies of the signal.
_Noreturn void die_of_signal(int signal_number);

// A new hidden file in the folder of `target`. Gives its descriptor, or -1 and errno.
int temporary_create(Temporary *temporary, const char *target);
// False and errno on failure, which leaves the file for temporary_discard.
bool temporary_rename(Temporary *temporary, const char *target);
// Does nothing if there is no file.
void temporary_discard(Temporary *temporary);
