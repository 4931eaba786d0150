// Finding the end of a scan that no end marker follows, by following its codes.
#pragma once

#include "codec/jpeg/file.h"

typedef enum {
    CODES_UNKNOWN, // the file is not one scan of sequential Huffman codes with its own tables
    CODES_WHOLE,
    CODES_CUT, // they end early, or what completes them does not look like a writer's work
} CodesFound;

// If the codes are whole, shortens `image` to the end of the last one.
CodesFound jpeg_find_last_code(Bytes *image, const JpegFile *jpeg, Report *report);
