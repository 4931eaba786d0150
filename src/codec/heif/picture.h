// A HeifPicture holds what the headers say of the picture that is to be decoded.
#pragma once

#include "codec/codec.h"
#include "codec/heif/items.h"

typedef struct {
    Bytes file; // This leaves out whatever trails the boxes.
    uint32_t id;
    size_t frame_count; // It is 0 unless the file also has a sequence.
    size_t max_side;    // No coded picture or grid has a longer side.
    size_t tile_count;  // It is 1 unless the picture is a grid.
    bool is_primary, is_av1, is_premultiplied;
    bool has_limited_grey, has_limited_alpha; // Black is 16 in these, and white is 235.
    // libheif gets a copy of the file with these edits, which keep its size. They take the turns
    // out of the properties of the picture and of its alpha plane.
    FileEdit edits[2];
    size_t edit_count;
} HeifPicture;

// Sets the source's shape, orientation, profile and needs, and the rest of its HeifPicture.
bool heif_describe(Source *source, const HeifItems *items, const HeifItem *item, Report *report);
