// A Decompressor handles the tiles and strips whose compression has a checksum or a definite end:
// deflate, zstd and LZMA. libtiff stops as soon as it has the bytes that it wants, so it accepts a
// damaged stream that gives too many. Here each stream is followed to its end.
#pragma once

#include "base/report.h"

typedef struct Decompressor Decompressor;

// Padding describes what may follow the pixels in a stream. Some writers fill up the last strip
// with further rows.
typedef struct {
    size_t row_bytes, max_rows;
} Padding;

// `compression` is the value of the Compression tag.
bool decompressor_supports(size_t compression);

// Returns a decompressor, or NULL on failure. `reverses_bits` is for a file whose FillOrder puts
// the lowest bit first.
Decompressor *decompressor_open(size_t compression, bool reverses_bits, Report *report);
void decompressor_close(Decompressor *decompressor);

// A stream is read in parts with these three. Reading fails if the stream has fewer than `size`
// bytes left, and discards them if `target` is NULL. Ending fails if more than padding is left, or
// if the checksum is wrong.
bool decompressor_begin(Decompressor *decompressor, Bytes stream, Report *report);
bool decompressor_read(Decompressor *decompressor, uint8_t *target, size_t size, Report *report);
bool decompressor_end(Decompressor *decompressor, Padding padding, Report *report);

// Does all three for a stream that is wanted at once, which is faster.
bool decompress_whole(Decompressor *decompressor, Bytes stream, uint8_t *target, size_t size,
                      Padding padding, Report *report);

// Returns the memory that the library has reserved for the current stream, whose header sets the
// window size.
size_t decompressor_window_bytes(const Decompressor *decompressor);
