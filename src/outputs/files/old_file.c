#include "outputs/files/old_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

#define MARK_NAME "user.ncvtool"

enum {
    COMPARED_AT_ONCE = 64 << 10,
    MARK_BYTES = 64,
};

typedef struct {
    struct timespec time;
    uint32_t geometry;
    ArchiveOrigin origin;
} Mark;

// The modification time is set, not read, since a network file system would change it on closing.
// It lies just past a tick of the kernel's clock, so even an edit in the same tick changes it.
void mark_as_result(int descriptor, bool is_replaceable, uint32_t geometry, ArchiveOrigin origin) {
    struct timespec now = {0};
    char text[MARK_BYTES];
    if (is_replaceable)
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
    now.tv_nsec = (now.tv_nsec / 1000 + 1) * 1000 % 1000000000;
    int length = snprintf(text, sizeof text, "%jd.%09ld %" PRIx32, (intmax_t)now.tv_sec,
                          now.tv_nsec, geometry);
    if (origin.path)
        length += snprintf(text + length, sizeof text - (size_t)length, " %" PRIx32 " %" PRIx32,
                           origin.path, origin.contents);
    if (fsetxattr(descriptor, MARK_NAME, text, (size_t)length, 0) == 0 && is_replaceable)
        futimens(descriptor, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, now});
}

static bool read_mark(const char *path, Mark *mark) {
    char text[MARK_BYTES] = "", *next = text;
    if (getxattr(path, MARK_NAME, text, sizeof text - 1) < 0)
        return false;
    mark->time.tv_sec = strtoll(next, &next, 10);
    mark->time.tv_nsec = strtol(next + (*next == '.'), &next, 10);
    mark->geometry = (uint32_t)strtoul(next, &next, 16);
    mark->origin.path = (uint32_t)strtoul(next, &next, 16);
    mark->origin.contents = (uint32_t)strtoul(next, NULL, 16);
    return true;
}

ResultMark old_file_mark(const char *path, const struct stat *status) {
    Mark mark;
    if (!read_mark(path, &mark))
        return MARK_ABSENT;
    return mark.time.tv_sec == status->st_mtim.tv_sec &&
                   mark.time.tv_nsec == status->st_mtim.tv_nsec
               ? MARK_VALID
               : MARK_VOID;
}

bool old_file_has_other_geometry(const char *path, uint32_t geometry) {
    Mark mark;
    return read_mark(path, &mark) && mark.geometry != geometry;
}

bool old_file_has_other_origin(const char *path, ArchiveOrigin origin) {
    Mark mark;
    return origin.path && read_mark(path, &mark) && mark.origin.path &&
           mark.origin.path != origin.path && mark.origin.contents != origin.contents;
}

bool old_file_pass_on_owner_and_mode(const struct stat *old, int descriptor) {
    fchmod(descriptor, old->st_mode & ACCESSPERMS);
    struct stat status;
    if ((fstat(descriptor, &status) == 0 && status.st_uid == old->st_uid &&
         status.st_gid == old->st_gid) ||
        fchown(descriptor, old->st_uid, old->st_gid) == 0)
        return true;
    // A member of the file's group can still keep the group.
    int error = errno;
    if (fchown(descriptor, (uid_t)-1, old->st_gid) == 0)
        errno = error;
    return false;
}

void old_file_pass_on_attributes(const char *path, int descriptor, Report *report) {
    char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
    ssize_t size = listxattr(path, names, sizeof names);
    for (const char *name = names; name - names < size; name += strlen(name) + 1) {
        // The system labels a new file by itself, and a Mac's resource fork may hold an icon of the
        // old pixels.
        if (strncmp(name, "security.", strlen("security.")) == 0 || strstr(name, "ResourceFork") ||
            strstr(name, "AFP_Resource"))
            continue;
        ssize_t length = getxattr(path, name, value, sizeof value);
        if (length < 0 || fsetxattr(descriptor, name, value, (size_t)length, 0) != 0)
            add_warning(report, "its attribute %s could not be kept: %s", name, strerror(errno));
    }
}

bool old_file_contains(const char *path, const char *text) {
    FileBuffer file = {0};
    bool is_found = file_map(&file, path, &(Report){0}) &&
                    memmem(file.bytes.data, file.bytes.size, text, strlen(text));
    file_release(&file);
    return is_found;
}

bool old_file_equals(const char *path, int descriptor) {
    int old = open(path, O_RDONLY | O_CLOEXEC);
    if (old < 0)
        return false;
    uint8_t ours[COMPARED_AT_ONCE], theirs[COMPARED_AT_ONCE];
    ssize_t size = 0;
    off_t offset = 0;
    while ((size = read(old, theirs, sizeof theirs)) > 0 &&
           pread(descriptor, ours, (size_t)size, offset) == size &&
           memcmp(ours, theirs, (size_t)size) == 0)
        offset += size;
    close(old);
    return size == 0 && pread(descriptor, ours, 1, offset) == 0;
}

// A hard link keeps the path occupied throughout. Renaming serves file systems without links.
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

size_t old_file_back_up(const char *path, Report *report) {
    char backup[PATH_MAX + 32];
    for (size_t number = 1;; number++) {
        snprintf(backup, sizeof backup, "%s.~%zu~", path, number);
        if (keep_as(path, backup))
            return number;
        if (errno != EEXIST)
            return fail_at(report, path, 0,
                           "was named as an input, and cannot be backed up: %s; choose another -o",
                           strerror(errno));
    }
}

// Renaming does nothing to two names of one file.
void old_file_undo_backup(const char *path, size_t number) {
    char backup[PATH_MAX + 32];
    snprintf(backup, sizeof backup, "%s.~%zu~", path, number);
    if (rename(backup, path) == 0)
        unlink(backup);
}
