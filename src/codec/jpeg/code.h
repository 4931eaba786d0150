// A JPEG Huffman table in the form that our decoders look codes up in.
#pragma once

#include "codec/jpeg/scan.h"

// `counts` has the number of codes of each length from 1, and `symbols` what they stand for. False
// if libjpeg would refuse the table.
bool jpeg_build_code(const uint8_t *counts, const uint8_t *symbols, bool is_ac, JpegCode *code);
