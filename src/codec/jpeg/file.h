// A JpegFile holds what a file's headers say. They are parsed and checked without decoding any
// pixels.
#pragma once

#include "base/report.h"

typedef struct {
    size_t width, height, components;
    bool is_sequential_huffman, is_progressive, has_one_scan, is_arithmetic;
    bool is_rgb;          // Its three components are red, green and blue, and not YCbCr.
    bool has_stray_bytes; // stray bytes lie among the headers
    // Each component has its horizontal factor in the high 4 bits, and its vertical factor in the
    // low 4.
    uint8_t sampling[4];
    unsigned restart_interval; // in MCUs; 0 means no restarts
    bool has_picture_list;     // It has an MPF segment.
    Bytes jfif;                // the payload of the JFIF segment
    Bytes exif;                // starting at its byte-order mark
    Bytes headers;             // everything before the first scan
} JpegFile;

// Reads up to the first scan.
bool jpeg_parse(Bytes file, JpegFile *jpeg, Report *report);

// Returns the size of the ICC profile that is spread over `headers`, or 0 if there is none or a
// part is missing. It also copies the profile to `target`, unless that is NULL.
size_t jpeg_gather_icc(Bytes headers, uint8_t *target);

// Inserts segments that hold `icc` into `file`, which comes from malloc. Returns false if memory is
// short.
bool jpeg_insert_icc(Bytes *file, Bytes icc);

#define JPEG_ICC_NAME "ICC_PROFILE"
enum {
    // In JFIF's payload, a unit and two densities of 16 bits start here.
    JFIF_DENSITY_OFFSET = 7,
    JFIF_DENSITY_BYTES = 5,
    // These describe the JFIF segment that follows the start marker in every file that we write.
    WRITTEN_JFIF_PAYLOAD = 6,
    WRITTEN_JFIF_END = 20,
    // An ICC segment's payload is the name, the segment's number counted from 1, the number of
    // segments, and a part of the profile.
    JPEG_ICC_LEAD = sizeof JPEG_ICC_NAME + 2,
    JPEG_ICC_PART_BYTES = UINT16_MAX - 2 - JPEG_ICC_LEAD,
    JPEG_MAX_ICC_BYTES = UINT8_MAX * JPEG_ICC_PART_BYTES,
};
