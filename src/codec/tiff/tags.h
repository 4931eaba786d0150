// These functions read tags directly from the file's bytes. libtiff does not serve for this,
// because a tag that is passed on to an output must outlive libtiff's copy, and libtiff does not
// say which tags are cut off.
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
    TAG_RPC = 50844,
};

typedef struct {
    unsigned type;
    Bytes values; // in the file's byte order; empty if there is no such tag
} RawTag;

typedef struct {
    size_t offset, end;
    size_t entry_count; // counts only the entries that lie within the file
    size_t next;        // the offset of the next directory, or 0
    bool is_cut_off;    // the file ends before the directory does
} RawDirectory;

typedef struct {
    unsigned tag;
    RawTag raw;
    bool is_cut_off; // the file ends before the values do, and `raw` has none of them
} RawEntry;

static inline bool tiff_has_signature(Bytes file) {
    return HAS_AT(file, 0, "II*\0") || HAS_AT(file, 0, "MM\0*") || HAS_AT(file, 0, "II+\0") ||
           HAS_AT(file, 0, "MM\0+");
}

size_t tiff_first_directory(Bytes file);
RawDirectory tiff_directory_at(Bytes file, size_t offset);
RawEntry tiff_entry_at(Bytes file, RawDirectory directory, size_t index);
RawTag tiff_find_tag(Bytes file, size_t directory, unsigned tag);

size_t tiff_value_count(RawTag raw);
// Reads one value of a tag as an unsigned integer.
size_t tiff_value_at(Bytes file, RawTag raw, size_t index);
