// What our own JPEG decoders need from a file's headers.
#pragma once

#include "codec/jpeg/file.h"
#include "codec/jpeg/scan.h"

// The DC and AC codes of the scan's component at `index`, once libjpeg has read the headers.
struct jpeg_decompress_struct;
bool jpeg_take_codes(struct jpeg_decompress_struct *decoder, size_t index, JpegCode codes[2]);

// Whether the frame is of a kind that they take. The rest is only for such files.
bool jpeg_is_usual(const JpegFile *jpeg);

JpegLayout jpeg_layout_of(const JpegFile *jpeg);

// Returns all that follows the headers; nothing if they are unusual, for libjpeg-turbo to judge.
Bytes jpeg_read_tables(Bytes file, const JpegFile *jpeg, JpegTables *tables);
