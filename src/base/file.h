// A whole file in memory.
#pragma once

#include <sys/types.h>

#include "base/buffer_pool.h"
#include "base/mapping.h"

// A zeroed FileBuffer is empty. Reading into it again reuses its memory.
typedef struct {
    Bytes bytes;
    void *memory;
    size_t capacity;
    Mapping *mapping;
    BufferPool *pool; // The owner may set this, and the memory then comes from there.
} FileBuffer;

// Reads a whole file. The path "-" means standard input. Error messages do not name the file.
bool file_read(FileBuffer *file, const char *path, Report *report);
// Works like file_read, but maps a regular file, so that only the parts that are used are fetched.
bool file_map(FileBuffer *file, const char *path, Report *report);
// Maps a regular file of more than `max_read` bytes, and reads any other file.
bool file_map_if_larger(FileBuffer *file, const char *path, size_t max_read, Report *report);
// Reads standard input, of which `head` has been read already.
bool file_read_standard_input(FileBuffer *file, Bytes head, Report *report);
// Makes the buffer hold `size` bytes, and returns them for the caller to fill, or NULL on failure.
uint8_t *file_make_room(FileBuffer *file, size_t size, Report *report);
// Makes the buffer show bytes that something else owns.
void file_borrow(FileBuffer *file, Bytes bytes);
// Reads until `size` bytes are there or the file ends, and returns how many, or -1 with errno set.
// An `offset` below 0 stands for the descriptor's own position.
ssize_t read_fully(int descriptor, void *target, size_t size, off_t offset);
bool file_is_mapped(const FileBuffer *file);
// Fails if a mapped file shrank while it was being read. This error replaces any that the report
// already holds.
bool file_check_unchanged(const FileBuffer *file, Report *report);
// Drops a mapped file's pages from memory. They are read again if they are needed.
void file_drop_pages(const FileBuffer *file);
void file_release(FileBuffer *file);
