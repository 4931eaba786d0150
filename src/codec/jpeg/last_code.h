// When no end marker follows a scan, this finds the scan's end by following its codes.
#pragma once

#include "codec/jpeg/file.h"

typedef enum {
    // The file is not a single scan of sequential Huffman codes with its own tables.
    CODES_UNKNOWN,
    CODES_WHOLE,
    // The codes end early, or the bytes that complete them do not look like an encoder's output.
    CODES_CUT,
} CodesFound;

// If the codes are whole, shortens `image` to the end of the last one.
CodesFound jpeg_find_last_code(Bytes *image, const JpegFile *jpeg, Report *report);
