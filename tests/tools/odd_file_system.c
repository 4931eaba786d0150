// A library for LD_PRELOAD that makes any folder behave like another kind of file system.
//
// ODD_FS names the oddities:
//   inodes       Every look at a file gives another inode number, as exFAT may.
//   no-rename    Nothing can be renamed or linked, as on the mount of an object store.
//   no-marks     Files have no extended attributes.
//   slow-rename  Each rename takes 20 ms, so that two runs meet while they swap.
//   stays-broken The failure that ODD_FS_FAIL_AT causes happens every time.
//   latecomer    Another program writes "theirs" at each path just before we link to it.
// ODD_FS_FAIL_AT is the ending of a path that nothing can be renamed or linked to, the first time.
// ODD_FS_LOG is a file that gets a line for each sync and each rename.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static bool is_odd(const char *oddity) {
    const char *all = getenv("ODD_FS");
    return all && strstr(all, oddity);
}

static int refuse(int error) {
    errno = error;
    return -1;
}

static void record(const char *call, const char *path) {
    const char *log = getenv("ODD_FS_LOG");
    FILE *file = log ? fopen(log, "ae") : NULL;
    if (file) {
        fprintf(file, "%s%s\n", call, path);
        fclose(file);
    }
}

static bool fails_at(const char *path) {
    static atomic_bool has_failed;
    const char *ending = getenv("ODD_FS_FAIL_AT");
    return ending && strlen(path) >= strlen(ending) &&
           strcmp(strchr(path, '\0') - strlen(ending), ending) == 0 &&
           (!atomic_exchange(&has_failed, true) || is_odd("stays-broken"));
}

static int renumber(int result, struct stat *status) {
    static atomic_ulong next = 1;
    if (result == 0 && is_odd("inodes"))
        status->st_ino = next++;
    return result;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int stat(const char *path, struct stat *status) {
    return renumber(REAL(stat)(path, status), status);
}

int lstat(const char *path, struct stat *status) {
    return renumber(REAL(lstat)(path, status), status);
}

int rename(const char *from, const char *to) {
    if (is_odd("no-rename"))
        return refuse(ENOSYS);
    if (is_odd("slow-rename"))
        usleep(20000);
    record("rename to ", to);
    return fails_at(to) ? refuse(EIO) : REAL(rename)(from, to);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    FILE *theirs = is_odd("latecomer") && !strstr(to, ".tmp") ? fopen(to, "wxe") : NULL;
    if (theirs) {
        fputs("theirs", theirs);
        fclose(theirs);
    }
    return is_odd("no-rename") ? refuse(EPERM)
           : fails_at(to)      ? refuse(EIO)
                               : REAL(linkat)(from_folder, from, to_folder, to, flags);
}

int fsync(int descriptor) {
    record("sync", "");
    return REAL(fsync)(descriptor);
}

int fsetxattr(int descriptor, const char *name, const void *value, size_t size, int flags) {
    return is_odd("no-marks") ? refuse(ENOTSUP)
                              : REAL(fsetxattr)(descriptor, name, value, size, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
