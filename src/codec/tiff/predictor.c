#include "codec/tiff/predictor.h"

#include <tiffio.h>

#include "codec/raster.h"
#include "image/sample_bits.h"

// Each sample is stored as its difference from the one that lies `stride` samples before it.
// This restores the channels from `first` on.
static inline void add_up(uint8_t *row, size_t count, size_t first, size_t stride, size_t bytes) {
    for (size_t channel = first; channel < stride; channel++) {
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

typedef uint8_t VectorU8 __attribute__((vector_size(16)));
typedef uint16_t VectorU16 __attribute__((vector_size(16)));
typedef uint32_t VectorU32 __attribute__((vector_size(16)));

// Restores as many channels as fill whole vectors, and returns their number.
static size_t add_up_vectors(uint8_t *row, size_t count, size_t stride, size_t bytes) {
    size_t pixel = stride * bytes, done = 0;
    for (; bytes <= 4 && done + sizeof(VectorU8) <= pixel; done += sizeof(VectorU8)) {
        VectorU8 sum = {0}, next;
        for (size_t i = done; i < count * bytes; i += pixel) {
            memcpy(&next, row + i, sizeof next);
            sum = bytes == 1   ? sum + next
                  : bytes == 2 ? (VectorU8)((VectorU16)sum + (VectorU16)next)
                               : (VectorU8)((VectorU32)sum + (VectorU32)next);
            memcpy(row + i, &sum, sizeof sum);
        }
    }
    return done / bytes;
}

// The size of a sample is a constant in each call, so that each gets a loop of its own.
static void undo_differences(uint8_t *row, size_t count, size_t stride, size_t bytes) {
    size_t first = add_up_vectors(row, count, stride, bytes);
    if (bytes == 1 && stride == 3)
        add_up_colours(row, count, 3);
    else if (bytes == 1 && stride == 4)
        add_up_colours(row, count, 4);
    else if (bytes == 1)
        add_up(row, count, first, stride, 1);
    else if (bytes == 2)
        add_up(row, count, first, stride, 2);
    else if (bytes == 4)
        add_up(row, count, first, stride, 4);
    else
        add_up(row, count, first, stride, 8);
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
        memcpy(row + i * bytes, &bits, bytes);
    }
}

static void swap_triples(uint8_t *row, size_t count) {
    for (uint8_t *triple = row; triple < row + 3 * count; triple += 3) {
        uint8_t first = triple[0];
        triple[0] = triple[2];
        triple[2] = first;
    }
}

void tiff_restore_rows(const TiffLayer *layer, uint8_t *rows, size_t count, uint8_t *scratch) {
    size_t pitch = layer->chunk_pitch, bytes = layer->bits / 8,
           stride = layer->samples / layer->planes, samples = layer->chunk_width * stride;
    for (uint8_t *row = rows; row < rows + count * pitch; row += pitch) {
        if (layer->predictor == PREDICTOR_FLOATINGPOINT) {
            undo_differences(memcpy(scratch, row, pitch), pitch, stride, 1);
            if (bytes == 2)
                gather_bytes(row, scratch, samples, 2);
            else if (bytes == 3)
                gather_bytes(row, scratch, samples, 3);
            else if (bytes == sizeof(float))
                gather_bytes(row, scratch, samples, sizeof(float));
            else
                gather_bytes(row, scratch, samples, sizeof(double));
            continue;
        }
        if (layer->swaps_bytes && bytes == 3)
            swap_triples(row, samples);
        else if (layer->swaps_bytes)
            copy_swapped(row, row, pitch, bytes);
        if (layer->predictor == PREDICTOR_HORIZONTAL)
            undo_differences(row, samples, stride, bytes);
    }
}
