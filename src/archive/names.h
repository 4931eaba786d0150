// What the names of archives and of their members say.
#pragma once

#include "base/paths.h"

enum {
    // Only this many keys of one archive are compared, so that memory does not grow with its size.
    MAX_REMEMBERED_KEYS = 1 << 16,
};

// Returns where an archive's ending, such as .tar.gz, starts in the path, or NULL if it has none.
const char *archive_ending(const char *path);
// If the path leads through an archive's file to a member, this returns the slash between the two.
// Otherwise it returns NULL.
const char *slash_after_archive(const char *path);

// In a WebDataset, a member's key is its path up to the first dot of its last part, and the rest is
// its field. This returns that dot, or else the path's end.
const char *end_of_key(const char *member);
// In names such as cat.1.jpg and a.rf.HASH.txt, dots do not only part fields. This returns the dot
// after the last number or hash that follows the key, or else the end of the key.
const char *end_of_numbered_key(const char *member);
// Whether the name ends in a dot and one of the fields, which commas separate. They may be NULL.
bool has_field_among(const char *member, const char *fields);
// Returns a member's path without the slashes and ./ at its start.
const char *relative_member_path(const char *member);
// Takes repeated slashes and ./ out of a relative path, so that one file has one name.
void tidy_member_path(char *member);
// Whether any part of the path is "..".
bool leads_upward(const char *member);
