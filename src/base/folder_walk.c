#include "base/folder_walk.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/paths.h"

static bool is_real_folder(const struct dirent *entry, const char *path) {
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// A broken link counts as a file, so that it is reported. A pipe does not, since it would hang.
static bool entry_is_file(const struct dirent *entry, const char *path) {
    struct stat status;
    return entry->d_type == DT_REG || stat(path, &status) != 0 || S_ISREG(status.st_mode);
}

void walk_folder(const FolderWalk *walk, const char *folder) {
    DIR *entries = opendir(folder);
    int error = entries ? 0 : errno;
    while (entries && !failed(walk->report)) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry) {
            error = errno;
            break;
        }
        if (entry->d_name[0] == '.')
            continue;
        char *path = NULL;
        if (asprintf(&path, "%s%s%s", folder, *path_name(folder) ? "/" : "", entry->d_name) < 0) {
            fail_out_of_memory(walk->report);
            break;
        }
        if (walk->recursive && is_real_folder(entry, path))
            walk_folder(walk, path);
        else if (walk->wants(entry->d_name) && entry_is_file(entry, path))
            walk->visit(walk->context, path, FOUND_FILE);
        else if (walk->recursive && entry->d_type != DT_REG && is_folder(path))
            walk->visit(walk->context, path, FOUND_LINKED_FOLDER);
        free(path);
    }
    if (entries)
        closedir(entries);
    if ((errno = error))
        walk->visit(walk->context, folder, FOUND_UNLISTED_FOLDER);
}
