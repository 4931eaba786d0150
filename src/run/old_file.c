#include "run/old_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    COMPARED_AT_ONCE = 64 << 10,
};

bool old_file_pass_on_owner_and_mode(const struct stat *old, int descriptor) {
    fchmod(descriptor, old->st_mode & ACCESSPERMS);
    struct stat status;
    if ((fstat(descriptor, &status) == 0 && status.st_uid == old->st_uid &&
         status.st_gid == old->st_gid) ||
        fchown(descriptor, old->st_uid, old->st_gid) == 0)
        return true;
    // A member of the group may keep that much.
    int error = errno;
    if (fchown(descriptor, (uid_t)-1, old->st_gid) == 0)
        errno = error;
    return false;
}

void old_file_pass_on_attributes(const char *path, int descriptor, Report *report) {
    char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
    ssize_t size = listxattr(path, names, sizeof names);
    for (const char *name = names; name - names < size; name += strlen(name) + 1) {
        // The system labels a new file by itself.
        if (strncmp(name, "security.", strlen("security.")) == 0)
            continue;
        ssize_t length = getxattr(path, name, value, sizeof value);
        if (length < 0 || fsetxattr(descriptor, name, value, (size_t)length, 0) != 0)
            add_warning(report, "its attribute %s could not be kept: %s", name, strerror(errno));
    }
}

static bool continues_with(int descriptor, Bytes expected) {
    uint8_t chunk[COMPARED_AT_ONCE];
    for (size_t done = 0; done < expected.size;) {
        ssize_t got = read(descriptor, chunk, min_size(expected.size - done, sizeof chunk));
        if (got <= 0 || memcmp(chunk, expected.data + done, (size_t)got) != 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

bool old_file_equals(const char *path, const EncodedFile *file) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_equal = true;
    for (size_t i = 0; i < file->part_count && is_equal; i++)
        is_equal = continues_with(descriptor, file->parts[i]);
    uint8_t surplus;
    is_equal = is_equal && read(descriptor, &surplus, 1) == 0;
    close(descriptor);
    return is_equal;
}

// A link leaves no moment in which the path is empty, but not every file system has links.
static bool keep_as(const char *path, const char *backup) {
    if (link(path, backup) == 0)
        return true;
    struct stat status;
    if (errno == EEXIST || lstat(backup, &status) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(path, backup) == 0;
}

bool old_file_back_up(const char *path, Report *report) {
    char backup[PATH_MAX + 32];
    for (size_t number = 1;; number++) {
        snprintf(backup, sizeof backup, "%s.~%zu~", path, number);
        if (keep_as(path, backup))
            break;
        if (errno != EEXIST)
            return fail_at(report, path, 0,
                           "was named as an input, and cannot be backed up: %s; choose another -o",
                           strerror(errno));
    }
    add_warning(report, "its output replaces a file named as an input, which is kept as %s",
                backup);
    return true;
}
