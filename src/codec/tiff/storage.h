// This decides how a TIFF that ncvtool writes stores an image's channels.
#pragma once

#include "codec/codec.h"

enum {
    MAX_TIFF_PALETTE_SIZE = 1 << 16,
};

typedef struct {
    Shape shape; // Its channels are the image's first ones, which go into the main directory.
    Roles roles; // The photometric interpretation and the extra samples state these.
    // If the image has more channels, they make up a mask. A pixel is valid if none of them is 0.
    bool has_mask;
} TiffStorage;

TiffStorage tiff_storage(const WriteOptions *options, Shape shape, Roles roles);

// Fails if the chosen compression cannot hold a tile or strip of such pixels.
bool tiff_can_hold(const WriteOptions *options, Shape shape, Roles roles, Report *report);

bool tiff_is_lossy(const WriteOptions *options);
unsigned tiff_compression_code(const WriteOptions *options);
unsigned tiff_predictor(const WriteOptions *options, SampleType type);
unsigned tiff_sample_format(SampleType type);
