// This turns a JPEG Huffman table into the lookup tables that our decoders use.
#pragma once

#include "codec/jpeg/scan.h"

typedef enum {
    JPEG_CODE_DC,
    JPEG_CODE_AC,
    // A code that ends a block also has a value here, which counts further blocks that it ends.
    JPEG_CODE_PROGRESSIVE_AC,
} JpegCodeKind;

// Builds `code` from `counts`, which has the number of codes of each length from 1 up, and from the
// `symbols` that they stand for. Returns false if libjpeg would refuse the table.
bool jpeg_build_code(const uint8_t *counts, const uint8_t *symbols, JpegCodeKind kind,
                     JpegCode *code);
