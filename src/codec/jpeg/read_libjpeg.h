// This reads JPEG through libjpeg-turbo, which also says what is wrong with a file.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/errors.h"
#include "codec/jpeg/file.h"
#include "codec/jpeg/window.h"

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
    // These three are only for a CMYK file. `inks` has room for jpeg_ink_bytes.
    uint8_t *inks;
    const Source *source;
    Executor *host;
} LibjpegReader;

// Returns the size of the rows of inks that are converted together, or 0 if the file is not CMYK.
size_t jpeg_ink_bytes(const JpegFile *jpeg);

// Fills `strip` with the rows from `top` on, and skips any unread rows before them. The caller must
// have set `file` and `has_end`, and the members for a CMYK file.
bool libjpeg_read(LibjpegReader *reader, Shape shape, size_t top, const Image *strip,
                  Report *report);
// Fills the target from a reader that is new, and follows the codes to their end. The file must not
// be CMYK.
bool libjpeg_read_window(LibjpegReader *reader, Shape shape, const JpegTarget *target,
                         Report *report);
void libjpeg_close(LibjpegReader *reader);

// Warns or fails if the scan does not end properly. Call it after the last row, whichever decoder
// produced that.
bool jpeg_judge_ending(const Source *source, const LibjpegReader *reader, Report *report);
