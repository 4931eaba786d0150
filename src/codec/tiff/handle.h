// libtiff on memory, with its messages as ours.
#pragma once

#include <tiffio.h>

#include "base/report.h"

// Zero but for `file` reads that. With no file it writes, into `written`.
typedef struct {
    Bytes file;
    TIFF *tiff;
    size_t position;
    uint8_t *written;
    size_t written_size, capacity;
    bool is_decoding; // a warning then means that pixels are made up
    bool is_short_of_memory;
    char message[256]; // the first error
} TiffHandle;

// The handle may not move while it is open. Close it also if this fails.
bool tiff_handle_open(TiffHandle *handle, size_t page, Report *report);
void tiff_handle_close(TiffHandle *handle);

// Turns what libtiff said into a failure, and returns false.
bool tiff_fail(const TiffHandle *handle, Report *report);
