// Our decoder for the CPU. It takes the lossy RGB cells of slides, and gives the GPU's pixels.
#pragma once

#include "codec/jpeg2000/cell.h"
#include "codec/jpeg2000/packets.h"

struct Jpeg2000Scratch;

enum {
    J2K_MAX_AVX2_SIDE = 1024,
};

// Returns how much memory decoding a cell of this shape takes.
static inline size_t jpeg2000_avx2_heap_bytes(Shape cell) {
    size_t planes = 4 * (cell.width + 8) * cell.height * sizeof(float);
    return max_size(cell.width, cell.height) > J2K_MAX_AVX2_SIDE
               ? 0
               : planes + packed_bytes(cell) + (64 << 10);
}

// Works like jpeg2000_decode_cell, but returns false to leave the cell to that. `*scratch` starts
// as NULL, and keeps memory from one cell to the next.
bool jpeg2000_decode_cell_avx2(const Jpeg2000Cell *cell, uint8_t *target, size_t pitch,
                               struct Jpeg2000Scratch **scratch);
// `scratch` may be NULL.
void jpeg2000_scratch_release(struct Jpeg2000Scratch *scratch);
