// This reads the outline of a JPEG 2000 codestream: its size, and where the bytes of each tile lie.
// It refuses what would take a decoder far more time or memory than the pixels are worth.
#pragma once

#include "base/array.h"
#include "codec/jpeg2000/markers.h"
#include "kernels/drawrects.h"

typedef struct {
    size_t tile;
    size_t stated_count; // The tile has this many parts. It is 0 if this part does not say.
    Bytes header, packets;
} TilePart;

typedef ARRAY_OF(TilePart) TileParts;

typedef struct {
    Bytes size_segment; // This is the whole of SIZ.
    Bytes main_header;  // These are the segments after SIZ.
    Bytes trailer;      // This is what follows the codestream.
    // The image and its first tile lie here on the standard's reference grid.
    Area image, first_tile;
    size_t tiles_across, tiles_down;
    Shape shape;
    unsigned bits;
    bool has_subsampled_chroma;
    const TilePart *parts; // They are sorted by tile, and every tile has at least one.
    size_t part_count;
    size_t max_tile_bytes;  // No tile has more bytes than this.
    size_t structure_bytes; // A decoder's records of one tile's code-blocks take about this much.
} Codestream;

static inline bool starts_codestream(Bytes bytes) {
    return HAS_AT(bytes, 0, "\xff\x4f\xff\x51");
}

// The codestream points into `parts`, whose old items are dropped. The caller frees that array.
bool codestream_open(Codestream *stream, Bytes bytes, TileParts *parts, Report *report);

// These return the distance between a component's samples on the reference grid.
size_t codestream_step_across(const Codestream *stream, size_t component);
size_t codestream_step_down(const Codestream *stream, size_t component);

// Returns where the tile's pixels lie on the reference grid.
Area codestream_tile_area(const Codestream *stream, size_t tile);
// Returns the first of the tile's parts, and sets their count.
const TilePart *codestream_tile_parts(const Codestream *stream, size_t tile, size_t *count);

// Returns false, like `fail`.
bool fail_corrupt_codestream(Report *report, const char *cause);
// Puts the place of a tile before the cause of a failure, unless the system is to blame.
void name_failed_tile(Report *report, size_t left, size_t top);
