// This decodes BMP's run-length compression, which stb does not read.
#pragma once

#include "codec/codec.h"

typedef struct {
    Bytes codes;
    size_t bits; // bits per palette index: 4 or 8
    bool is_top_down;
    Bytes palette;
    size_t entry_bytes;
} BmpRuns;

// Fills an RGB image. Pixels that the codes skip get the palette's first colour.
void bmp_read_runs(const BmpRuns *runs, const ReadOptions *options, const Image *image,
                   Report *report);
