// Taking paths apart.
#pragma once

#include <limits.h>

#include "base/base.h"

bool is_standard_stream(const char *path);
bool is_folder(const char *path);
bool holds_any_entry(const char *folder);
// Links are followed. Two hard links are two places: replacing one leaves the other.
bool lead_to_one_place(const char *a, const char *b);
// A file, or a folder with all in it. No link is followed.
void remove_tree(const char *path);

// What follows the last slash.
const char *path_name(const char *path);
// The last dot of the name, or the name's end. A leading dot starts no extension.
const char *path_suffix(const char *path);
// What follows that dot, or "".
const char *path_extension(const char *path);

// Writes a path of the folder that holds `path`, and returns `folder`.
char *folder_of(const char *path, char folder[PATH_MAX]);

// FNV-1a with a final mix. Shards depend on it, so it never changes.
uint64_t path_hash(const char *path);

// Gives the spellings of one folder one name. It remembers the last, as files come in runs.
typedef struct {
    char given[PATH_MAX], resolved[PATH_MAX];
} FolderResolver;

// `path` with its folder made absolute and free of links, as far as that folder exists.
// Returns `resolved`, which is empty if the path is too long.
char *resolve_folder_of(FolderResolver *resolver, const char *path, char resolved[PATH_MAX]);
// The same, and a link at the end of the path is followed too.
char *resolve_path(const char *path, char resolved[PATH_MAX]);
