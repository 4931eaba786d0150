#include "codec/png/unfilter.h"

#include "codec/png/filter.h"

SHARED_INLINE void unfilter_row(uint8_t *target, const uint8_t *residuals, PngRow row, size_t size,
                                PngFilter filter) {
    for (size_t x = 0; x < size; x++) {
        PngNeighbours near = png_neighbours(row, x);
        // With a value of 0, png_residual returns the negated prediction.
        near.value = 0;
        target[x] = (uint8_t)(residuals[x] - png_residual(near, filter));
    }
}

static void unfilter(FilteredRows filtered, uint8_t *target, size_t pitch) {
    for (size_t y = 0; y < filtered.rows; y++, target += pitch) {
        const uint8_t *line = filtered.stream + y * (filtered.row_bytes + 1);
        PngRow row = {.bytes = target,
                      .above = y ? target - pitch : NULL,
                      .pixel_bytes = filtered.pixel_bytes,
                      .swap = 0};
        if (line[0] == PNG_PAETH)
            unfilter_row(target, line + 1, row, filtered.row_bytes, PNG_PAETH);
        else
            unfilter_row(target, line + 1, row, filtered.row_bytes, (PngFilter)line[0]);
    }
}

const PngUnfilterKernels png_unfilter_plain = {unfilter};
