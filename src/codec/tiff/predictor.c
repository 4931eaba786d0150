#include "codec/tiff/predictor.h"

#include <tiffio.h>

#include "codec/raster.h"
#include "image/sample_bits.h"

// Each sample is stored as its difference from the one that lies `stride` samples before it.
static inline void add_up(uint8_t *row, size_t count, size_t stride, size_t bytes) {
    for (size_t channel = 0; channel < stride; channel++) {
        uint64_t sum = 0;
#pragma GCC unroll 4
        for (size_t i = channel; i < count; i += stride) {
            sum += load_bits(row, i, bytes);
            store_bits(row, i, bytes, sum);
        }
    }
}

// One pass over the row is faster for the commonest pixels, RGB and RGBA bytes.
static inline void add_up_colours(uint8_t *row, size_t count, size_t channels) {
    uint8_t sums[4] = {0};
    for (uint8_t *pixel = row; pixel < row + count; pixel += channels)
#pragma GCC unroll 4
        for (size_t channel = 0; channel < channels; channel++)
            pixel[channel] = sums[channel] += pixel[channel];
}

// The size of a sample is a constant in each call, so that each gets a loop of its own.
static void undo_differences(uint8_t *row, size_t count, size_t stride, size_t bytes) {
    if (bytes == 1 && stride == 3)
        add_up_colours(row, count, 3);
    else if (bytes == 1 && stride == 4)
        add_up_colours(row, count, 4);
    else if (bytes == 1)
        add_up(row, count, stride, 1);
    else if (bytes == 2)
        add_up(row, count, stride, 2);
    else if (bytes == 4)
        add_up(row, count, stride, 4);
    else
        add_up(row, count, stride, 8);
}

// The floating-point predictor stores the highest byte of every sample first, then the second
// highest of every sample, and so on.
static inline void gather_bytes(uint8_t *restrict row, const uint8_t *restrict split, size_t count,
                                size_t bytes) {
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
#pragma GCC unroll 8
        for (size_t byte = 0; byte < bytes; byte++)
            bits = bits << 8 | split[byte * count + i];
        store_bits(row, i, bytes, bits);
    }
}

void tiff_restore_rows(const TiffPage *page, uint8_t *rows, size_t count, uint8_t *scratch) {
    size_t pitch = page->chunk_pitch, bytes = page->bits / 8, stride = page->samples / page->planes,
           samples = page->chunk_width * stride;
    for (uint8_t *row = rows; row < rows + count * pitch; row += pitch) {
        if (page->predictor == PREDICTOR_FLOATINGPOINT) {
            undo_differences(memcpy(scratch, row, pitch), pitch, stride, 1);
            if (bytes == sizeof(float))
                gather_bytes(row, scratch, samples, sizeof(float));
            else
                gather_bytes(row, scratch, samples, sizeof(double));
            continue;
        }
        if (page->swaps_bytes)
            copy_swapped(row, row, pitch, bytes);
        if (page->predictor == PREDICTOR_HORIZONTAL)
            undo_differences(row, samples, stride, bytes);
    }
}
