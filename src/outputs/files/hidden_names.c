#include "outputs/files/hidden_names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/paths.h"

enum {
    // Whether a process lives on another machine cannot be asked, but no write takes so long.
    STALE_AFTER_SECONDS = 24 * 60 * 60,
};

// Stands for the set of processes whose ids we can test: this machine's, and this container's.
static char own_prefix[32];

static void find_own_prefix(void) {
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
    snprintf(own_prefix, sizeof own_prefix, ".ncvtool-%016zx-", (size_t)path_hash(system));
}

static bool is_stale(int folder, const char *name) {
    if (fnmatch(".ncvtool-*[0-9]-[0-9]*.tmp", name, 0) != 0)
        return false;
    size_t length = strlen(own_prefix);
    if (strncmp(name, own_prefix, length) == 0)
        return kill((pid_t)strtol(name + length, NULL, 10), 0) != 0 && errno == ESRCH;
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           time(NULL) - status.st_mtime > STALE_AFTER_SECONDS;
}

static void remove_stale_files(const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    char path[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (is_stale(dirfd(entries), entry->d_name) &&
            snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) < PATH_MAX)
            remove_tree(path);
    closedir(entries);
}

static int compare_keys(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static bool is_first_visit(const char *folder) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *visited;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the tree only compares its keys
    const void *key = (const void *)(uintptr_t)path_hash(folder);
    pthread_mutex_lock(&lock);
    bool is_first = !tfind(key, &visited, compare_keys) && tsearch(key, &visited, compare_keys);
    pthread_mutex_unlock(&lock);
    return is_first;
}

char *hidden_name_beside(const char *target, bool sweeps) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_size_t serial;
    pthread_once(&once, find_own_prefix);
    int length = (int)(path_name(target) - target);
    char folder[PATH_MAX], *path = NULL;
    if (sweeps && is_first_visit(folder_of(target, folder)))
        remove_stale_files(folder);
    int written = asprintf(&path, "%.*s%s%d-%zu.tmp", length, target, own_prefix, getpid(),
                           atomic_fetch_add(&serial, 1));
    return written < 0 ? NULL : path;
}
