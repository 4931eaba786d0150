// Our decoder for the CPU. It takes the lossy RGB cells of slides, and gives the GPU's pixels.
#pragma once

#include "codec/jpeg2000/cell.h"

struct Jpeg2000Scratch;

// Works like jpeg2000_decode_cell, but returns false to leave the cell to that. `*scratch` starts
// as NULL, and keeps memory from one cell to the next.
bool jpeg2000_decode_cell_avx2(const Jpeg2000Cell *cell, uint8_t *target, size_t pitch,
                               struct Jpeg2000Scratch **scratch);
// `scratch` may be NULL.
void jpeg2000_scratch_release(struct Jpeg2000Scratch *scratch);
