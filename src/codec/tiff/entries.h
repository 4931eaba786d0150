// A TiffWriter lays out directories and their entries, in little-endian order.
#pragma once

#include "base/base.h"

// It first runs with `bytes` set to NULL, to measure the size, and then runs again to write.
typedef struct {
    uint8_t *bytes; // These start zeroed.
    size_t size;
    bool is_big;
    size_t directory, entries; // These are the open directory's offset, and its entries so far.
    size_t link;               // The next directory's offset goes here.
} TiffWriter;

// Starts the file. The first directory follows `preamble` closely.
void tiff_put_header(TiffWriter *writer, const char *preamble);
void tiff_begin_directory(TiffWriter *writer);
void tiff_end_directory(TiffWriter *writer);

// Adds an entry, and returns the offset for its values. Tags must be added in rising order.
size_t tiff_add_entry(TiffWriter *writer, unsigned tag, unsigned type, size_t count);
void tiff_put_number(const TiffWriter *writer, size_t offset, uint64_t number, size_t bytes);
void tiff_put_bytes(const TiffWriter *writer, size_t offset, const void *bytes, size_t size);

// Adds an entry with these values, unless there are none.
void tiff_add_values(TiffWriter *writer, unsigned tag, unsigned type, const void *values,
                     size_t count);
// Adds an entry that has the same SHORT or LONG value `count` times.
void tiff_add_repeated(TiffWriter *writer, unsigned tag, unsigned type, size_t count, size_t value);
