// Recognises the members of a sample that say where things lie in its image.
#pragma once

#include "archive/sample.h"

typedef enum {
    HOLDS_NO_GEOMETRY,
    HOLDS_FRACTIONS, // It stays true if the whole image is only scaled.
    HOLDS_COORDINATES,
    HOLDS_PIXELS, // It has a value for each pixel.
} MemberGeometry;

// The member has been read, and its image has this size.
MemberGeometry geometry_in(const Member *member, size_t width, size_t height);
