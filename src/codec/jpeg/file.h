// A JPEG file's segments, checked and sorted out without decoding any pixels.
#pragma once

#include "base/report.h"

typedef struct {
    size_t width, height, components;
    bool is_sequential_huffman, is_progressive, has_one_scan, is_arithmetic;
    bool has_stray_bytes;      // among its headers
    uint8_t sampling[4];       // of each component: horizontal factor, then vertical, 4 bits each
    unsigned restart_interval; // in MCUs; 0 is none
    Bytes exif;                // from its byte-order mark on
    Bytes headers;             // all before the first scan
} JpegFile;

// Reads up to the first scan.
bool jpeg_parse(Bytes file, JpegFile *jpeg, Report *report);

// The size of the ICC profile that is spread over `headers`; 0 if there is none or a part is
// missing. Also copies it, unless `target` is NULL.
size_t jpeg_gather_icc(Bytes headers, uint8_t *target);

// Enlarges `file`, which is from malloc, by the segments for `icc`. False if memory is short.
bool jpeg_insert_icc(Bytes *file, Bytes icc);

#define JPEG_ICC_NAME "ICC_PROFILE"
enum {
    // A segment's payload is this name, its number from 1, their count, and a part of the profile.
    JPEG_ICC_LEAD = sizeof JPEG_ICC_NAME + 2,
    JPEG_ICC_PART_BYTES = UINT16_MAX - 2 - JPEG_ICC_LEAD,
    JPEG_MAX_ICC_BYTES = UINT8_MAX * JPEG_ICC_PART_BYTES,
};
