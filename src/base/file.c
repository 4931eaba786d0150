#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MIN_CAPACITY = 64 << 10,
};

bool file_is_mapped(const FileBuffer *file) {
    return file->mapping != NULL;
}

bool file_check_unchanged(const FileBuffer *file, Report *report) {
    if (!file->mapping || !mapping_has_lost_pages(file->mapping))
        return true;
    *report = (Report){0};
    return fail(report, "the file changed while it was read; run the command again");
}

static void forget_bytes(FileBuffer *file) {
    if (file_is_mapped(file))
        mapping_close(file->mapping);
    file->mapping = NULL;
    file->bytes = (Bytes){file->memory, 0};
}

static bool grow(FileBuffer *file, size_t capacity, Report *report) {
    void *memory = buffer_pool_take(file->pool, &capacity, report);
    if (!memory)
        return false;
    if (file->bytes.size)
        memcpy(memory, file->memory, file->bytes.size);
    buffer_pool_put(file->pool, file->memory, file->capacity);
    file->bytes.data = file->memory = memory;
    file->capacity = capacity;
    return true;
}

static bool read_to_end(FileBuffer *file, int descriptor, size_t expected, Report *report) {
    // One byte to spare lets the read that finds the end happen without growing.
    if (expected >= file->capacity && !grow(file, round_up(expected + 1, MIN_CAPACITY), report))
        return false;
    for (;;) {
        size_t size = file->bytes.size;
        if (size == file->capacity && !grow(file, 2 * size, report))
            return false;
        ssize_t got = read(descriptor, (uint8_t *)file->memory + size, file->capacity - size);
        if (got == 0)
            return true;
        if (got > 0)
            file->bytes.size += (size_t)got;
        else if (errno != EINTR)
            return fail(report, "cannot read: %m");
    }
}

ssize_t read_fully(int descriptor, void *target, size_t size, off_t offset) {
    size_t done = 0;
    for (ssize_t got = 1; got && done<size; done += got> 0 ? (size_t)got : 0) {
        uint8_t *at = (uint8_t *)target + done;
        got = offset < 0 ? read(descriptor, at, size - done)
                         : pread(descriptor, at, size - done, offset + (off_t)done);
        if (got < 0 && errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

uint8_t *file_make_room(FileBuffer *file, size_t size, Report *report) {
    forget_bytes(file);
    if (size >= file->capacity && !grow(file, round_up(size + 1, MIN_CAPACITY), report))
        return NULL;
    file->bytes.size = size;
    return file->memory;
}

void file_borrow(FileBuffer *file, Bytes bytes) {
    forget_bytes(file);
    file->bytes = bytes;
}

bool file_read_standard_input(FileBuffer *file, Bytes head, Report *report) {
    uint8_t *start = file_make_room(file, head.size, report);
    if (start && head.size)
        memcpy(start, head.data, head.size);
    return start && read_to_end(file, STDIN_FILENO, 0, report);
}

bool file_map_if_larger(FileBuffer *file, const char *path, size_t max_read, Report *report) {
    if (strcmp(path, "-") == 0)
        return file_read_standard_input(file, (Bytes){0}, report);
    forget_bytes(file);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail(report, "cannot open: %m");
    struct stat status;
    bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    size_t size = regular ? (size_t)status.st_size : 0;
    file->mapping = size > max_read ? mapping_open(descriptor, size) : NULL;
    if (file->mapping)
        file->bytes = mapping_bytes(file->mapping);
    bool ok = file->mapping || read_to_end(file, descriptor, size, report);
    close(descriptor);
    return ok;
}

bool file_read(FileBuffer *file, const char *path, Report *report) {
    return file_map_if_larger(file, path, SIZE_MAX, report);
}

bool file_map(FileBuffer *file, const char *path, Report *report) {
    return file_map_if_larger(file, path, 0, report);
}

void file_drop_pages(const FileBuffer *file) {
    if (file->mapping)
        madvise((void *)file->bytes.data, file->bytes.size, MADV_DONTNEED);
}

void file_release(FileBuffer *file) {
    forget_bytes(file);
    buffer_pool_put(file->pool, file->memory, file->capacity);
    *file = (FileBuffer){.pool = file->pool};
}
