// A PngFile holds what a file's chunks say, once they are parsed and checked.
#pragma once

#include "base/report.h"
#include "codec/metadata.h"
#include "codec/options.h"

typedef struct {
    size_t width, height;
    size_t depth, channels; // as stored: bits per sample, and samples per pixel
    bool is_indexed, is_interlaced, has_frames;
    bool lacks_end, has_dropped_chunks;
    bool keeps_few_bits; // Grey of under 8 bits keeps its values, and is not scaled to u8.
    Bytes palette, transparency, exif, density;
    ColourProfile profile;
    Bytes from_first_idat; // to the end of the file
    Bytes trailer;         // what follows the IEND chunk
    size_t idat_count, idat_bytes;
} PngFile;

static inline size_t png_stored_row_bytes(const PngFile *png) {
    return divide_up(png->width * png->channels * png->depth, 8);
}

// Returns whether unfiltering the rows gives the final pixels, with no expansion.
static inline bool png_rows_are_pixels(const PngFile *png) {
    return png->depth == 8 && !png->is_indexed && !png->is_interlaced && !png->transparency.size;
}

typedef struct {
    char type[5];
    Bytes payload;
} PngChunk;

enum {
    PNG_SIGNATURE_BYTES = 8,
    PNG_PHYS_BYTES = 9,
};

bool png_take_chunk(Bytes *rest, PngChunk *chunk, Report *report);
bool png_chunk_is(const PngChunk *chunk, const char *type);
bool png_chunk_is_intact(const PngChunk *chunk);

// Parses the chunks and verifies their checksums, except for the IDAT chunks, whose payloads it
// does not touch.
bool png_parse(Bytes file, const ReadOptions *options, PngFile *png, Report *report);

// Checks the next IDAT chunk, and gives its payload.
bool png_take_idat(Bytes *rest, Bytes *payload, Report *report);
// Checks the IDAT chunks, and sets `joined` to their payloads joined together. A single payload
// stays in the file. Several are copied to `room`, which must hold `idat_bytes`.
bool png_join_idat(const PngFile *png, uint8_t *room, Bytes *joined, Report *report);
