// An encoded file to its place, whole or not at all.
#pragma once

#include "run/guard.h"
#include "run/temporary.h"

typedef struct {
    const char *path;
    // What stood there before:
    bool exists, is_link;
    struct stat status;      // of what a link points to
    Replacement replacement; // known once it is checked
    bool needs_backup;

    Temporary temporary;
    char *link_target; // an existing link stays, and the file behind it is replaced
} Destination;

Destination destination_at(const char *path);

// Fails where writing is bound to fail or is not allowed.
bool destination_check(Destination *destination, Guard *guard, const Input *writer, Report *report);

// Writes beside the path, unless that is a stream or a device. The destination may not move after.
bool destination_write(Destination *destination, const EncodedFile *file, Report *report);
// Instead, for a regular file: opens `temporary`, for the caller to write to and to end.
bool destination_begin(Destination *destination, Report *report);
bool destination_commit(Destination *destination, Report *report);
// Removes what was written and not committed.
void destination_discard(Destination *destination);

bool make_folders_for(const char *path, Report *report);
// Takes a descriptor of -1 for a failure to open. `path` is for the message.
bool write_and_close(int descriptor, const EncodedFile *file, const char *path, Report *report);
// Says why, from errno, and returns false.
bool fail_to_write(const char *path, Report *report);

enum {
    AT_POSITION = -1,
};

// False with errno set.
bool write_parts(int descriptor, const EncodedFile *file, off_t offset);
