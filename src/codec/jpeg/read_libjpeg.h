// This reads JPEG through libjpeg-turbo, which also says what is wrong with a file.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/errors.h"

enum {
    JPEG_CMYK = 4, // the number of components in a CMYK file
};

// These are the flaws that libjpeg came across while it decoded.
typedef struct {
    // This comes first, so that libjpeg's pointer to it is also a pointer to the whole struct.
    JpegErrors errors;
    bool has_padding, has_other_surplus;
    bool lacks_scans;
} JpegFindings;

// A reader starts zeroed, and must not be moved once it is in use.
typedef struct {
    struct jpeg_decompress_struct decoder;
    JpegFindings findings;
    Bytes file; // without what trails the image
    bool has_end;
    uint8_t *cmyk_row;
} LibjpegReader;

// Fills `strip` with the rows from `top` on, and skips any unread rows before them. The caller must
// have set `file` and `has_end`, and `cmyk_row` for a CMYK file.
bool libjpeg_read(LibjpegReader *reader, Shape shape, size_t top, const Image *strip,
                  Report *report);
void libjpeg_close(LibjpegReader *reader);

// Warns or fails if the scan does not end properly. Call it after the last row, whichever decoder
// produced that.
bool jpeg_judge_ending(const Source *source, const LibjpegReader *reader, Report *report);
