// A JP2 file wraps a codestream in boxes that say what its components mean (ITU-T T.800, annex I).
#pragma once

#include "codec/jpeg2000/codestream.h"

// These are the numbers that the standard gives to colour spaces.
enum {
    JP2_SPACE_UNSTATED = 0,
    JP2_SPACE_SRGB = 16,
    JP2_SPACE_GREY = 17,
    JP2_SPACE_SYCC = 18,
};

// A bare codestream leaves all but the first member empty.
typedef struct {
    Bytes codestream;
    Bytes header; // These are the boxes inside the header box.
    unsigned colour_space;
    Bytes icc;
    Bytes geotiff; // GeoJP2 states a place as the tags of a small TIFF file.
    Bytes gml;     // GMLJP2 states one as XML.
    Bytes trailer; // This is what follows the boxes.
} Jp2Container;

static inline bool starts_jp2_file(Bytes bytes) {
    return HAS_AT(bytes, 0, "\0\0\0\x0cjP  \r\n\x87\n");
}

// `bytes` are a JP2 file or a bare codestream.
bool jp2_unwrap(Bytes bytes, Jp2Container *container, Report *report);
