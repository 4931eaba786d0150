// Tags where they lie in a file. What is passed on to an output must outlive libtiff's copy.
#pragma once

#include "codec/cursor.h"

enum {
    TAG_PIXEL_SCALE = 33550,
    TAG_TIE_POINTS = 33922,
    TAG_TRANSFORMATION = 34264,
    TAG_GEO_KEYS = 34735,
    TAG_GEO_DOUBLES = 34736,
    TAG_GEO_TEXT = 34737,
    TAG_GDAL_METADATA = 42112,
    TAG_GDAL_NODATA = 42113,
};

typedef struct {
    unsigned type;
    Bytes values; // in the file's byte order; empty if there is no such tag
} RawTag;

RawTag tiff_find_tag(Bytes file, size_t directory, unsigned tag);
