#include "base/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_standard_stream(const char *path) {
    return path && strcmp(path, "-") == 0;
}

bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool is_folder(const char *path) {
    struct stat status;
    return !is_standard_stream(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_suffix(const char *path) {
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot : strchr(name, '\0');
}

const char *path_extension(const char *path) {
    const char *suffix = path_suffix(path);
    return suffix + (*suffix == '.');
}

uint64_t path_hash(const char *path) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *path; path++)
        hash = (hash ^ (uint8_t)*path) * 0x100000001b3U;
    // FNV's low bits depend only on the bytes' low bits, and a shard is a remainder.
    return hash ^ hash >> 32;
}

// Follows the names in `folder` one by one, so that those yet to be made can be appended as text.
static void resolve(const char *folder, char resolved[PATH_MAX]) {
    if (realpath(*folder ? folder : ".", resolved))
        return;
    if (!realpath(*folder == '/' ? "/" : ".", resolved))
        resolved[0] = '\0';
    for (size_t length; *(folder += strspn(folder, "/")); folder += length) {
        length = strcspn(folder, "/");
        char joined[PATH_MAX];
        if (snprintf(joined, sizeof joined, "%s/%.*s", resolved, (int)length, folder) >= PATH_MAX)
            return;
        if (realpath(joined, resolved))
            continue;
        memcpy(resolved, joined, strlen(joined) + 1);
        bool only_dots = length <= 2 && strspn(folder, ".") == length;
        for (size_t up = only_dots ? length : 0; up > 0 && strrchr(resolved, '/'); up--)
            *strrchr(resolved, '/') = '\0';
    }
}

char *resolve_folder_of(FolderResolver *resolver, const char *path, char resolved[PATH_MAX]) {
    const char *name = path_name(path);
    size_t length = (size_t)(name - path);
    bool is_known = resolver->resolved[0] && strlen(resolver->given) == length &&
                    memcmp(resolver->given, path, length) == 0;
    if (!is_known) {
        snprintf(resolver->given, PATH_MAX, "%.*s", (int)length, path);
        resolve(resolver->given, resolver->resolved);
    }
    const char *folder = strcmp(resolver->resolved, "/") == 0 ? "" : resolver->resolved;
    if (snprintf(resolved, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        resolved[0] = '\0';
    return resolved;
}

char *resolve_path(const char *path, char resolved[PATH_MAX]) {
    // A path such as new/../a.png has no real path until its folders are made.
    return realpath(path, resolved) ? resolved
                                    : resolve_folder_of(&(FolderResolver){0}, path, resolved);
}

bool lead_to_one_place(const char *a, const char *b) {
    char first[PATH_MAX], second[PATH_MAX];
    return strcmp(resolve_path(a, first), resolve_path(b, second)) == 0;
}

bool stem_ends_in(const char *path, const char *ending) {
    size_t length = strlen(ending);
    const char *end = path_suffix(path);
    return (size_t)(end - path) >= length && strncasecmp(end - length, ending, length) == 0;
}

bool starts_at_or_below(const char *path, const char *place) {
    size_t length = strlen(place);
    return strncmp(path, place, length) == 0 && (!path[length] || path[length] == '/');
}

bool lies_at_or_below(const char *path, const char *place) {
    char real_path[PATH_MAX], real_place[PATH_MAX];
    return !is_standard_stream(place) && realpath(place, real_place) &&
           starts_at_or_below(resolve_path(path, real_path), real_place);
}

char *folder_of(const char *path, char folder[PATH_MAX]) {
    snprintf(folder, PATH_MAX, "%.*s.", (int)(path_name(path) - path), path);
    return folder;
}

// This avoids nftw, which allocates, since the run may have failed for lack of memory.
static void remove_entry(int parent, const char *name, dev_t device, size_t levels_left) {
    if (unlinkat(parent, name, 0) == 0 || !levels_left)
        return;
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return;
    struct stat status;
    bool is_here = fstat(folder, &status) == 0 && status.st_dev == device;
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; is_here && (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (ssize_t at = 0; at < size;) {
            const char *child = entries + at + offsetof(struct dirent64, d_name);
            if (strcmp(child, ".") != 0 && strcmp(child, "..") != 0)
                remove_entry(folder, child, device, levels_left - 1);
            at += ((const struct dirent64 *)(entries + at))->d_reclen;
        }
    close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void remove_tree(const char *path) {
    enum {
        MAX_LEVELS = 8
    }; // No tile layout is this deep.
    struct stat status;
    if (unlink(path) != 0 && lstat(path, &status) == 0)
        remove_entry(AT_FDCWD, path, status.st_dev, MAX_LEVELS);
}

bool is_missing(const char *path) {
    struct stat status;
    return !is_standard_stream(path) && lstat(path, &status) != 0 && errno == ENOENT;
}

// Returns 1 if the folder has an entry, 0 if it has none, and -1 if it cannot be listed.
static int look_for_entry(const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries)
        return -1;
    const struct dirent *entry;
    errno = 0;
    while ((entry = readdir(entries)) &&
           (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        continue;
    int found = entry ? 1 : errno ? -1 : 0;
    closedir(entries);
    return found;
}

bool holds_any_entry(const char *folder) {
    return look_for_entry(folder) > 0;
}

bool is_surely_empty(const char *folder) {
    return is_missing(folder) || look_for_entry(folder) == 0;
}
