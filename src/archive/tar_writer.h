// Writes a tar whose bytes depend only on its members' names and contents.
#pragma once

#include "archive/libarchive.h"

// A zeroed TarWriter is closed.
typedef struct {
    const Libarchive *library;
    struct archive *handle;
    struct archive_entry *entry;
    int descriptor;
    int error; // This is the errno of the first write that failed.
} TarWriter;

// The writer must stay at its address. Release it also after a failure.
bool tar_writer_open(TarWriter *writer, int descriptor, Report *report);
void tar_writer_release(TarWriter *writer);

// These return false, with errno set, on failure. A member's bytes may come in several calls.
bool tar_begin_member(TarWriter *writer, const char *name, size_t size);
bool tar_write(TarWriter *writer, Bytes bytes);
bool tar_end(TarWriter *writer);
