// What each format's writer offers to encode.c. `image` lies in host memory.
#pragma once

#include "codec/encode.h"

void pfm_write(Executor *host, const Image *image, EncodedFile *file);
void pnm_write(Executor *host, const Image *image, EncodedFile *file);
void npy_write(Executor *host, const Image *image, EncodedFile *file);
// BMP, TGA or HDR.
void stb_write(Executor *host, Format format, const Image *image, EncodedFile *file);

// This one takes the image wherever it lies.
void jpeg_write(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                const Image *image, EncodedFile *file);

// Makes `file` of one piece, for the caller to fill in if `host` is live.
static inline Bytes *single_piece(Executor *host, EncodedFile *file) {
    Bytes *piece = exec_alloc(host, sizeof *piece);
    *file = (EncodedFile){.pieces = piece, .piece_count = exec_is_live(host)};
    return piece;
}
