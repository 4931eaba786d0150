// These functions read what our own JPEG decoders need from a file's headers.
#pragma once

#include "codec/jpeg/file.h"
#include "codec/jpeg/scan.h"

// jpeg_take_codes builds the DC and AC codes of the scan's component at `index`, once libjpeg has
// read the headers.
struct jpeg_decompress_struct;
bool jpeg_take_codes(struct jpeg_decompress_struct *decoder, size_t index, JpegCode codes[2]);

// Returns whether our decoders support the frame's size and sampling. The functions below are only
// for such files.
bool jpeg_has_usual_frame(const JpegFile *jpeg);
// Returns whether the file is sequential and has Huffman codes as well.
bool jpeg_is_usual(const JpegFile *jpeg);

JpegLayout jpeg_layout_of(const JpegFile *jpeg);

// Fills `tables`, and returns the bytes that follow the headers. If the headers are unusual, it
// returns no bytes, which leaves the file to libjpeg-turbo.
Bytes jpeg_read_tables(Bytes file, const JpegFile *jpeg, JpegTables *tables);
// This does the same for a progressive file, whose codes change from scan to scan.
bool jpeg_read_quantizers(Bytes file, const JpegFile *jpeg, JpegQuantizers *quantizers);
