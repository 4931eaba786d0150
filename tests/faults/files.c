// Faults of the kind "files".
#include <errno.h>
#include <stdio.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "seam.h"

static bool fails(const char *call) {
    bool strikes = fault_strikes("files", call);
    if (strikes)
        errno = EIO;
    return strikes;
}

// Only calls that create a file pass a mode, and only they use it.
WRAP(open, int, const char *path, int flags, mode_t mode) {
    int descriptor = fails("open") ? -1 : __real_open(path, flags, mode);
    note_held(HELD_DESCRIPTORS, descriptor >= 0);
    return descriptor;
}

// It only serves to clear up, so it is counted and never fails.
WRAP(openat, int, int folder, const char *path, int flags) {
    int descriptor = __real_openat(folder, path, flags);
    note_held(HELD_DESCRIPTORS, descriptor >= 0);
    return descriptor;
}

WRAP(fopen, FILE *, const char *path, const char *mode) {
    return fails("fopen") ? NULL : __real_fopen(path, mode);
}

// As on Linux, the descriptor is gone even after an error.
WRAP(close, int, int descriptor) {
    note_held(HELD_DESCRIPTORS, -1);
    int result = __real_close(descriptor);
    return fails("close") ? -1 : result;
}

WRAP(read, ssize_t, int descriptor, void *buffer, size_t bytes) {
    return fails("read") ? -1 : __real_read(descriptor, buffer, bytes);
}

WRAP(pread, ssize_t, int descriptor, void *buffer, size_t bytes, off_t offset) {
    return fails("pread") ? -1 : __real_pread(descriptor, buffer, bytes, offset);
}

// Every write is a short one, so that a fault can also come in the middle of a file.
WRAP(writev, ssize_t, int descriptor, const struct iovec *pieces, int count) {
    return fails("writev") ? -1 : __real_writev(descriptor, pieces, (count + 1) / 2);
}

WRAP(fsync, int, int descriptor) {
    return fails("fsync") ? -1 : __real_fsync(descriptor);
}

WRAP(mkdir, int, const char *path, mode_t mode) {
    return fails("mkdir") ? -1 : __real_mkdir(path, mode);
}

WRAP(rename, int, const char *from, const char *to) {
    return fails("rename") ? -1 : __real_rename(from, to);
}

WRAP(linkat, int, int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return fails("linkat") ? -1 : __real_linkat(from_folder, from, to_folder, to, flags);
}
