// Taking paths apart.
#pragma once

#include <limits.h>

#include "base/base.h"

bool is_standard_stream(const char *path);
bool is_folder(const char *path);
bool is_file(const char *path);
// Whether nothing has this path, not even a broken link. "-" is never missing.
bool is_missing(const char *path);
bool holds_any_entry(const char *folder);
// Whether the folder is missing, or can be listed and has no entry.
bool is_surely_empty(const char *folder);
// Whether both paths resolve to the same one. Symbolic links are followed, but two hard links count
// as different, since replacing one leaves the other.
bool lead_to_one_place(const char *a, const char *b);
// Whether `path` is `place` or lies inside it. The first compares resolved paths as texts, and the
// second resolves them.
bool starts_at_or_below(const char *path, const char *place);
bool lies_at_or_below(const char *path, const char *place);
// Removes a file, or a folder with everything in it. No link is followed.
void remove_tree(const char *path);

// Returns what follows the last slash.
const char *path_name(const char *path);
// Returns the last dot of the name, or else the name's end. A leading dot starts no extension.
const char *path_suffix(const char *path);
// Whether `ending`, in any letter case, comes just before that suffix.
bool stem_ends_in(const char *path, const char *ending);
// Returns what follows that dot, or "".
const char *path_extension(const char *path);

// Writes a path of the folder that holds `path`, and returns `folder`.
char *folder_of(const char *path, char folder[PATH_MAX]);

// Returns FNV-1a with a final mix. Shards depend on this hash, so it must never change.
uint64_t path_hash(const char *path);

// This remembers the last folder that was resolved, since the next file often lies in the same one.
typedef struct {
    char given[PATH_MAX], resolved[PATH_MAX];
} FolderResolver;

// Writes `path` with its folder made absolute and free of links, as far as that folder exists.
// Returns `resolved`, which is empty if the path is too long.
char *resolve_folder_of(FolderResolver *resolver, const char *path, char resolved[PATH_MAX]);
// Does the same, and also follows a link at the end of the path.
char *resolve_path(const char *path, char resolved[PATH_MAX]);
