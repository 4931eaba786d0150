// Images as the tests see them. Nothing here comes from src/, so that a fault in one of ncvtool's
// readers cannot hide its twin in a writer.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t width, height, channels;
    char kind; // 'u', 'i' or 'f', as NumPy has them
    size_t sample_bytes;
    uint8_t *samples; // packed, top row first, little-endian
} Picture;

static inline size_t sample_count(const Picture *picture) {
    return picture->width * picture->height * picture->channels;
}

// All of these end the program with a message if they fail.
void picture_allocate(Picture *picture);
// PNG by libpng, JPEG by libjpeg, and plain NPY, PFM and binary PNM.
Picture picture_read(const char *path);
void picture_write_npy(const Picture *picture, const char *path);
