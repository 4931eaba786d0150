// This reads the tEXt, zTXt and iTXt chunks, which may also hold XMP, EXIF and IPTC.
#pragma once

#include "codec/png/file.h"

typedef struct {
    const char *keyword; // points into the chunk
    Bytes text;
    uint8_t *inflated; // for the caller to free, also after a failure
} PngText;

// Reads a text chunk, and subtracts any inflated size from `*room`. Returns false if the chunk is
// malformed, or inflates to more than `*room`.
bool png_read_text(const PngChunk *chunk, size_t *room, PngText *text, Report *report);
