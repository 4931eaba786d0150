// A whole file in memory.
#pragma once

#include "base/mapping.h"
#include "base/report.h"

// Zero is empty. Reading into it again reuses its memory.
typedef struct {
    Bytes bytes;
    void *memory;
    size_t capacity;
    Mapping *mapping;
} FileBuffer;

// The path "-" is standard input. Causes do not name the file.
bool file_read(FileBuffer *file, const char *path, Report *report);
// The same, but a regular file is mapped, so that only the parts looked at are fetched.
bool file_map(FileBuffer *file, const char *path, Report *report);
// Maps only a file of more than `max_read` bytes.
bool file_map_if_larger(FileBuffer *file, const char *path, size_t max_read, Report *report);
bool file_is_mapped(const FileBuffer *file);
// Fails if a mapped file shrank while it was looked at. That cause replaces any in the report.
bool file_check_unchanged(const FileBuffer *file, Report *report);
// Lets go of the pages of a mapped file that were looked at. They come back if needed.
void file_drop_pages(const FileBuffer *file);
void file_release(FileBuffer *file);
