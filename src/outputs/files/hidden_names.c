#include "outputs/files/hidden_names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/paths.h"

enum {
    // We cannot ask whether a process on another machine is alive, but no write takes this long.
    STALE_AFTER_SECONDS = 24 * 60 * 60,
};

void hidden_names_open(HiddenNames *names) {
    char boot[64] = "", host[HOST_NAME_MAX + 1] = "", system[256];
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file) {
        if (!fgets(boot, sizeof boot, file))
            boot[0] = '\0';
        fclose(file);
    }
    gethostname(host, HOST_NAME_MAX);
    struct stat processes = {0};
    stat("/proc/self/ns/pid", &processes);
    snprintf(system, sizeof system, "%s %s %zu", host, boot, (size_t)processes.st_ino);
    // Two of these in one process lie at different addresses, so their numbers stay apart.
    *names =
        (HiddenNames){.next_number = (uintptr_t)names << 16, .lock = PTHREAD_MUTEX_INITIALIZER};
    snprintf(names->prefix, sizeof names->prefix, ".ncvtool-%016zx-", (size_t)path_hash(system));
}

void hidden_names_close(HiddenNames *names) {
    names_release(&names->swept_folders);
}

static bool is_stale(const char *own_prefix, int folder, const char *name) {
    if (fnmatch(".ncvtool-*[0-9]-[0-9]*.tmp", name, 0) != 0)
        return false;
    size_t length = strlen(own_prefix);
    if (strncmp(name, own_prefix, length) == 0)
        return kill((pid_t)strtol(name + length, NULL, 10), 0) != 0 && errno == ESRCH;
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           time(NULL) - status.st_mtime > STALE_AFTER_SECONDS;
}

static void remove_stale_files(const char *own_prefix, const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    char path[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (is_stale(own_prefix, dirfd(entries), entry->d_name) &&
            snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) < PATH_MAX)
            remove_tree(path);
    closedir(entries);
}

static bool is_first_visit(HiddenNames *names, const char *folder) {
    pthread_mutex_lock(&names->lock);
    size_t known = names_count(&names->swept_folders);
    bool is_first = names_add(&names->swept_folders, span_of(folder), &(Report){0}) == known;
    pthread_mutex_unlock(&names->lock);
    return is_first;
}

char *hidden_name_beside(HiddenNames *names, const char *target, bool sweeps) {
    char folder[PATH_MAX], *path = NULL;
    if (sweeps && is_first_visit(names, folder_of(target, folder)))
        remove_stale_files(names->prefix, folder);
    int written = asprintf(&path, "%.*s%s%d-%zu.tmp", (int)(path_name(target) - target), target,
                           names->prefix, getpid(), names->next_number++);
    return written < 0 ? NULL : path;
}
