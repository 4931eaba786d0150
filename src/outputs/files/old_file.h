// The file that a result replaces: whose it is, and what is saved of it.
#pragma once

#include <sys/stat.h>

#include "base/report.h"

// These are checksums of the archive that a tar was made from. Both are 0 for any other file.
typedef struct {
    uint32_t path, contents;
} ArchiveOrigin;

// Gives a new file an extended attribute that tells a later run two things. With `is_replaceable`,
// it holds the file's time of modification, so the file counts as an untouched result until it is
// edited. It also holds `geometry`, which is a checksum of where the input's pixels lie in the
// file, and `origin`. Where the file system has no such attributes, this does nothing.
void mark_as_result(int descriptor, bool is_replaceable, uint32_t geometry, ArchiveOrigin origin);

typedef enum {
    MARK_ABSENT,
    MARK_VALID,
    MARK_VOID, // The file has been edited since.
} ResultMark;

ResultMark old_file_mark(const char *path, const struct stat *status);
// This is false also for a file without a mark.
bool old_file_has_other_geometry(const char *path, uint32_t geometry);
// Whether the file was made from an archive that has neither this path nor these contents.
bool old_file_has_other_origin(const char *path, ArchiveOrigin origin);

// These are false also for a file that cannot be read.
bool old_file_contains(const char *path, const char *text);
bool old_file_equals(const char *path, int descriptor);

// Returns false, with errno set, if the owner or the group could not be kept.
bool old_file_pass_on_owner_and_mode(const struct stat *old, int descriptor);
// Copies extended attributes, which hold access lists and desktop tags. Warns of those it loses.
void old_file_pass_on_attributes(const char *path, int descriptor, Report *report);

// Keeps it under the first free name of the form PATH.~N~, and returns N, or 0 on failure.
size_t old_file_back_up(const char *path, Report *report);
// Puts that backup in its place again.
void old_file_undo_backup(const char *path, size_t number);
