// The thumbnail on which a slide's tissue is found. It is a piece of its own, on the CPU.
#pragma once

#include "base/file.h"
#include "flow/piece.h"
#include "ops/resize.h"
#include "ops/tissue.h"

// It starts as zero, and must not be moved once it is open.
typedef struct {
    ResizeSettings shrink;
    Step step;
    Flow flow;
    StageClock clock;
    Piece piece;
} Thumbnail;

// `source` is open on the bytes of `file`, at any level. Close the thumbnail also after a failure.
bool thumbnail_open(Thumbnail *thumbnail, const Source *source, const FileBuffer *file,
                    const Flow *flow, Report *report);
void thumbnail_close(Thumbnail *thumbnail);

// This does what piece_count does, and counts the map too.
Needs thumbnail_count(Thumbnail *thumbnail, size_t max_bytes);
// Makes the thumbnail in `arena`, and fills the map. The caller frees the map's bits.
void thumbnail_map_tissue(Thumbnail *thumbnail, Allocator *arena, TissueMap *map);
