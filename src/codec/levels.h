// The stored levels of a source, and the size of their pixels. Level 0 is the full picture.
#pragma once

#include "codec/codec.h"

// Returns a level's size as stored.
static inline Size level_size(const Source *source, size_t level) {
    return level ? source->overviews[level - 1] : source->full_size;
}

static inline bool level_has_holes(const Source *source, size_t level) {
    return level && level <= 64 && source->overviews_with_holes >> (level - 1) & 1;
}

// Returns the shape of the upright full picture, in whose pixels boxes and masks are given.
static inline Shape upright_full_shape(const Source *source) {
    return oriented(resized(source->shape, source->full_size.width, source->full_size.height),
                    source->orientation);
}

// Fails unless the source has the level that its options name.
bool check_level_exists(const Source *source, Report *report);

// Turns the description of the full picture, which a codec's `open` has given, into that of the
// level that the options name. It also applies their pixel size, and fails if one is missing.
bool describe_level(Source *source, Report *report);

// Returns the smallest level that has at least this share of the full picture's upright width and
// height. Levels with holes are passed over.
size_t smallest_level(const Source *source, const double shares[2]);
