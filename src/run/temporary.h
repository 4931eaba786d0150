// Files that are not yet in their place. Where the file system allows, they have no name and so
// vanish with the process. Others are hidden, and a signal that ends the process removes them.
#pragma once

#include "base/report.h"

typedef struct Temporary {
    bool is_open, is_folder;
    int descriptor;
    char *path; // NULL while it has no name
    struct Temporary *previous, *next;
} Temporary;

// Call it before any other thread starts.
bool watch_signals(Report *report);
// Removes every temporary file and dies of the signal.
_Noreturn void die_of_signal(int signal_number);

static inline bool temporary_exists(const Temporary *temporary) {
    return temporary->is_open || temporary->path;
}

// These give false and errno on failure, which leaves the file for temporary_discard.

// Opens a new file in the folder of `target`.
bool temporary_create(Temporary *temporary, const char *target);
// The same for a folder, which always has a name. Renaming puts it in place, where nothing may
// stand.
bool temporary_create_folder(Temporary *temporary, const char *target);
// Makes a file below that folder, and the folders on its way. Gives its descriptor, or -1 and
// errno.
int temporary_create_inside(const Temporary *folder, const char *relative_path);
// Hides what stands at `target` as a temporary folder.
bool temporary_take_over(Temporary *temporary, const char *target);
bool temporary_end_writing(Temporary *temporary);
// `replaces` is a hint that a file stands there.
bool temporary_put_in_place(Temporary *temporary, const char *target, bool replaces);

// Does nothing if there is no file.
void temporary_discard(Temporary *temporary);
