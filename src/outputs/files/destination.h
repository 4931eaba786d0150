// Putting an encoded file in its place, whole or not at all.
#pragma once

#include "outputs/files/guard.h"
#include "outputs/files/old_file.h"
#include "outputs/files/temporary.h"

// What all files that a run writes share.
typedef struct {
    Guard guard;
    Temporaries *temporaries;
} Store;

typedef struct {
    Store *store;
    const char *path;
    // The user gave this name, or it has an ending that only ncvtool gives. Whatever stands there
    // may be replaced, unless the run reads it.
    bool is_named;
    const char *signature;      // This optional text is in every such file that ncvtool writes.
    uint32_t geometry;          // The file's mark records this. It is 0 if no pixel has moved.
    ArchiveOrigin origin;       // The mark records this too.
    bool is_folder;             // The caller checks it, and fills `temporary`.
    bool is_removal;            // Nothing is written, and committing removes what stands there.
    const char *removal_reason; // If the removal loses something, a warning gives this reason.
    size_t first_sidecar, sidecar_count; // These destinations of the same list go with this one.
    const Codec *format;                 // It is set if there are any.

    // These describe what stood there before. The status is that of what a link points to.
    bool exists, is_link;
    struct stat status;
    // Checking sets these.
    Replacement replacement;
    bool must_be_same; // The existing file may not be ours, so only identical bytes may replace it.

    const Temporary *hidden_folder; // The caller may set this, and the file is then written there.
    Temporary temporary, earlier;
    bool needs_backup, is_moved_aside;
    size_t backup_number;
    char *link_target; // An existing link stays, and the file behind it is replaced.
} Destination;

// Looks at what stands there now. `store` may be NULL if nothing is to be checked or written.
Destination destination_at(Store *store, const char *path, bool is_named);
// Does not look, for a path at which nothing stood when the run began.
Destination new_destination_at(Store *store, const char *path, bool is_named);

// Fails where writing is bound to fail or is not allowed. `writer` may be NULL.
bool destination_check(Destination *destination, const Input *writer, Report *report);

// Writes a temporary file beside the path, or straight to a stream or a device. The Destination
// must stay at its address afterwards.
bool destination_write(Destination *destination, const EncodedFile *file, Report *report);
// For a regular file, the caller may instead write to `temporary` between these two.
bool destination_begin(Destination *destination, Report *report);
bool destination_end(Destination *destination, Report *report);

// Puts all written files in place, in order, or leaves every path as it was. A folder must come
// first. The files after it are taken to describe it, so they never appear beside the wrong folder.
bool destinations_commit(Destination *destinations, size_t count, Report *report);
// Removes what was written and not committed, and what was replaced.
void destination_discard(Destination *destination);

// Tries out the folder of `path`, or the nearest above it that exists. Fails if its file system
// cannot rename, and with `must_create` also if nothing can be made there.
bool store_probe(Store *store, const char *path, bool is_folder, bool must_create, Report *report);

bool make_folders_for(const char *path, Report *report);
// A descriptor of -1 stands for a failure to open. `path` is only for the message.
bool write_and_close(int descriptor, const EncodedFile *file, const char *path, Report *report);
// Says why, from errno, and returns false.
bool fail_to_write(const char *path, Report *report);

enum {
    AT_POSITION = -1,
};

// Returns false, with errno set, on failure.
bool write_parts(int descriptor, const EncodedFile *file, off_t offset);
