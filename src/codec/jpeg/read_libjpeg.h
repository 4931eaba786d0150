// Reading through libjpeg-turbo, which also says what is wrong with a file.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/errors.h"

enum {
    JPEG_CMYK = 4, // components
};

// What libjpeg met.
typedef struct {
    JpegErrors errors; // first, so that libjpeg's pointer to it leads here
    bool has_padding, has_other_surplus;
    bool lacks_scans;
} JpegFindings;

// It starts zeroed, and stays in place.
typedef struct {
    struct jpeg_decompress_struct decoder;
    JpegFindings findings;
    Bytes file; // without what trails the image
    bool has_end;
    uint8_t *cmyk_row;
} LibjpegReader;

// Fills `strip` with the rows from `top` on, after passing over any before them. `file`, `has_end`
// and, for CMYK, `cmyk_row` are set.
bool libjpeg_read(LibjpegReader *reader, Shape shape, size_t top, const Image *strip,
                  Report *report);
void libjpeg_close(LibjpegReader *reader);

// After the last row, whichever decoder gave it: warns of, or fails for, what lies at the scan's
// end.
bool jpeg_judge_ending(const Source *source, const LibjpegReader *reader, Report *report);
