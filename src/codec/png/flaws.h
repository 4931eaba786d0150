// What can be wrong with a PNG's pixels, judged alike whether it is read whole or in strips.
#pragma once

#include "codec/codec.h"
#include "codec/png/file.h"
#include "codec/png/unfilter.h"

// Some writers add a row or a few bytes to the inflated stream.
static inline size_t png_max_surplus(size_t stream_bytes, size_t row_bytes) {
    return stream_bytes / 16 + 2 * row_bytes + 4096;
}

bool png_filters_are_known(FilteredRows rows, Report *report);
// A stream that is not damaged has the wrong length.
bool png_fail_to_inflate(const PngFile *png, bool is_damaged, Report *report);
void png_note_ending(const Source *source, bool has_surplus, Report *report);
void png_note_missing_colours(const Source *source, Report *report);
