// A TiffHandle runs libtiff on bytes in memory, and turns its messages into our reports.
#pragma once

#include <setjmp.h>
#include <tiffio.h>

#include "base/report.h"

// To read, zero the handle and set `file`. A handle without a file writes into `written`.
typedef struct {
    Bytes file;
    TIFF *tiff;
    size_t position;
    uint8_t *written;
    size_t written_size, capacity;
    // While this is set, a warning from a decoder means that it is making up pixels.
    bool is_decoding;
    bool is_short_of_memory;
    char message[256]; // the first error
    jmp_buf *way_out;  // While a directory is being opened, an error may jump here.
} TiffHandle;

// Opens the handle at the offset of a directory, which writing ignores. The handle must not move
// while it is open, and must be closed even if this fails.
bool tiff_handle_open(TiffHandle *handle, size_t directory, Report *report);
void tiff_handle_close(TiffHandle *handle);

// Turns what libtiff said into a failure, and returns false.
bool tiff_fail(const TiffHandle *handle, Report *report);

// These return the value of a tag that libtiff holds in 16 or in 32 bits, or else its default.
size_t tiff_short_field(TIFF *tiff, uint32_t tag);
size_t tiff_long_field(TIFF *tiff, uint32_t tag);

// Returns the stored bytes of a tile or strip, or no bytes if the file does not hold all of them.
Bytes tiff_chunk_bytes(Bytes file, TIFF *tiff, uint32_t number);
