// Files that are not yet in their place. Where the file system allows, they have no name, and so
// vanish with the process. Others are hidden, and are listed so that they can be removed in a
// hurry.
#pragma once

#include <sys/queue.h>

#include "outputs/files/hidden_names.h"

// A Temporary that is zero except for its owner stands for no file.
typedef struct Temporary {
    struct Temporaries *owner;
    bool is_open;
    int descriptor;
    char *path; // It is NULL while the file has no name.
    LIST_ENTRY(Temporary) links;
} Temporary;

typedef struct Temporaries {
    HiddenNames names;
    // Threads share this lock to create or swap files. temporaries_remove_all never releases it.
    pthread_rwlock_t activity;
    pthread_mutex_t list_lock;
    LIST_HEAD(, Temporary) named;
    // A file without a name holds its descriptor until it is in place, so only so many may exist.
    _Atomic long unnamed_allowance;
} Temporaries;

void temporaries_open(Temporaries *temporaries);
void temporaries_close(Temporaries *temporaries);
// Removes every hidden file, for a process that is about to end. Threads that would make another
// wait for ever.
void temporaries_remove_all(Temporaries *temporaries);

static inline bool temporary_exists(const Temporary *temporary) {
    return temporary->is_open || temporary->path;
}

// On failure these return false and set errno, and leave the file for temporary_discard.

// Opens a new file in the folder of `target`.
bool temporary_create(Temporary *temporary, const char *target);
// Does the same for a folder, which always has a name.
bool temporary_create_folder(Temporary *temporary, const char *target);
// Makes an empty file in that folder, which spares temporary_create_in the folder's lock.
bool temporary_prepare_in(const Temporary *folder, const char *name);
// Opens a new file in that folder, from where it can be put in place.
bool temporary_create_in(Temporary *temporary, const Temporary *folder, const char *name);
// Makes a file below that folder, and the folders on its way. Returns its descriptor, or -1
// with errno set.
int temporary_create_inside(const Temporary *folder, const char *relative_path);
bool temporary_end_writing(Temporary *temporary);

// temporaries_remove_all waits between these two, so it never leaves files half swapped. Call
// temporary_link_to, temporary_take_over and temporary_put_in_place only between them.
void temporaries_begin_swap(Temporaries *temporaries);
void temporaries_end_swap(Temporaries *temporaries);
// Gives what stands at `target` a hidden second name.
bool temporary_link_to(Temporary *temporary, const char *target);
// Moves what stands at `target` to a hidden name.
bool temporary_take_over(Temporary *temporary, const char *target);
// Without `replaces`, it fails with EEXIST if something stands at `target`. For a folder, nothing
// may.
bool temporary_put_in_place(Temporary *temporary, const char *target, bool replaces);

// Lets the file outlive the run, and returns its path, which the caller frees.
char *temporary_keep(Temporary *temporary);
// Call this for a closed file whose hidden folder has been put in place.
void temporary_forget(Temporary *temporary);
// Does nothing if there is no file.
void temporary_discard(Temporary *temporary);

typedef enum {
    PROBE_PASSED,
    PROBE_CANNOT_CREATE,
    PROBE_CANNOT_RENAME,
} Probe;

// Makes a file or a folder beside `target`, renames it and removes it. A failure sets errno.
Probe probe_folder_of(Temporaries *temporaries, const char *target, bool with_folder);
