// This applies TIFF's predictors, to give the bytes that are then compressed.
#pragma once

#include "exec/executor.h"
#include "image/sample_bits.h"

// Returns a new image of u8 samples, each of whose rows has the bytes of one row of `image`.
// Integers of 16 or 32 bits become their differences from the pixel before. Floats are only split
// into planes of bytes, from the highest down, so the caller still has to take the differences of
// those bytes.
Image tiff_prepare_rows(Executor *exec, const Image *image);

void gpu_tiff_prepare_rows(Executor *exec, const Image *image, const Image *rows);

// `bytes` is the size of a sample, and `index` counts the samples of a row.
SHARED_INLINE void store_difference(const uint8_t *source, uint8_t *target, size_t index,
                                    size_t channels, size_t bytes) {
    store_bits(target, index, bytes,
               load_bits(source, index, bytes) -
                   (index < channels ? 0 : load_bits(source, index - channels, bytes)));
}

SHARED_INLINE void store_split(const uint8_t *source, uint8_t *target, size_t index, size_t count,
                               size_t bytes) {
    for (size_t byte = 0; byte < bytes; byte++)
        target[byte * count + index] = source[index * bytes + bytes - 1 - byte];
}
