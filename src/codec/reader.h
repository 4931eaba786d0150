// What each format's reader offers to decode.c.
#pragma once

#include "codec/cursor.h"
#include "codec/decode.h"

// The two halves of decode.h. `header` arrives zeroed but for its format.
typedef struct {
    bool (*read_header)(Bytes file, const ReadOptions *options, ImageHeader *header,
                        Report *report);
    void (*decode)(Executor *exec, Bytes file, const ImageHeader *header,
                   const ReadOptions *options, const Image *image);
} Reader;

extern const Reader png_reader, jpeg_reader, netpbm_reader, npy_reader, bmp_reader, gif_reader,
    tga_reader, psd_reader, hdr_reader;

// Refuses an empty image, one above the pixel limit, and one whose pixels need at least
// `least_bytes` of a file that has only `present_bytes` for them.
bool check_promise(const ImageHeader *header, const ReadOptions *options, size_t least_bytes,
                   size_t present_bytes, Report *report);

// These return false, like `fail`.
bool fail_truncated(Report *report, Format format);
bool fail_corrupt(Report *report, Format format, const char *cause, ...) PRINTF_LIKE(3);
bool fail_unsupported(Report *report, const char *what);
