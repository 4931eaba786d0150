// A cell is a tile or strip of a TIFF that is stored as a JPEG 2000 image of its own.
#pragma once

#include "codec/jpeg2000/openjpeg.h"

typedef struct Jpeg2000Cell {
    Bytes stored;  // These are a bare codestream, or a JP2 file.
    bool is_ycbcr; // The TIFF says that the samples are YCbCr, whatever the cell says.
    // The cell's image has these channels, and at most this size.
    Shape shape;
    // This much of it lies inside the TIFF's image, and its own image must cover that.
    size_t visible_width, visible_height;
} Jpeg2000Cell;

// Reads the cell's outline, as codestream_open does, and checks that it suits its place.
bool jpeg2000_open_cell(const Jpeg2000Cell *cell, Codestream *stream, TileParts *parts,
                        YcbcrRule *ycbcr, Report *report);

// Decodes it on this thread into `target`, which has the cell's shape and a row of `pitch` bytes.
bool jpeg2000_decode_cell(const Jpeg2000Cell *cell, uint8_t *target, size_t pitch, Report *report);

// Returns the memory that this takes for cells that are coded like the given one.
size_t jpeg2000_cell_heap_bytes(const Jpeg2000Cell *cell);
