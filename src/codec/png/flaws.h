// These functions report flaws in a PNG's pixels, so that a file is judged alike whether it is read
// whole or in strips.
#pragma once

#include "codec/codec.h"
#include "codec/png/file.h"
#include "codec/png/unfilter.h"

// Returns how many surplus bytes an inflated stream may have. Some writers add a row or a few
// bytes.
static inline size_t png_max_surplus(size_t stream_bytes, size_t row_bytes) {
    return stream_bytes / 16 + 2 * row_bytes + 4096;
}

bool png_filters_are_known(FilteredRows rows, Report *report);
// Reports a stream that could not be inflated, and returns false. If `is_damaged` is false, the
// stream was valid but had the wrong length.
bool png_fail_to_inflate(const PngFile *png, bool is_damaged, Report *report);
void png_note_ending(const Source *source, bool has_surplus, Report *report);
void png_note_missing_colours(const Source *source, Report *report);
