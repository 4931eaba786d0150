// Files that are not yet in their place. Where the file system allows, they have no name and so
// vanish with the process. Others are hidden, and a signal that ends the process removes them.
#pragma once

#include "base/report.h"

typedef struct Temporary {
    bool is_open;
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
// The same for a folder, which always has a name.
bool temporary_create_folder(Temporary *temporary, const char *target);
// Makes a file below that folder, and the folders on its way. Gives its descriptor, or -1 and
// errno.
int temporary_create_inside(const Temporary *folder, const char *relative_path);
bool temporary_end_writing(Temporary *temporary);

// A signal waits between these two, so it never ends the process with files half swapped. The next
// three functions are called only between them.
void temporaries_hold_signals(void);
void temporaries_allow_signals(void);
// Gives what stands at `target` a hidden second name.
bool temporary_link_to(Temporary *temporary, const char *target);
// Moves what stands at `target` to a hidden name.
bool temporary_take_over(Temporary *temporary, const char *target);
// `replaces` is a hint that a file stands there. A folder needs its place free.
bool temporary_put_in_place(Temporary *temporary, const char *target, bool replaces);

// Does nothing if there is no file.
void temporary_discard(Temporary *temporary);

typedef enum {
    PROBE_PASSED,
    PROBE_CANNOT_CREATE,
    PROBE_CANNOT_RENAME,
} Probe;

// Makes a file or a folder beside `target`, renames it and removes it. A failure sets errno.
Probe probe_folder_of(const char *target, bool with_folder);
