// The tEXt, zTXt and iTXt chunks, which also serve to hold XMP, EXIF and IPTC.
#pragma once

#include "codec/png/file.h"

typedef struct {
    const char *keyword; // it points into the chunk
    Bytes text;
    uint8_t *inflated; // for the caller to free, also after a failure
} PngText;

// False if the chunk is malformed, or inflates to more than `*room`, which it is taken from.
bool png_read_text(const PngChunk *chunk, size_t *room, PngText *text, Report *report);
