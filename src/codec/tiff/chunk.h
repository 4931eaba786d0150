// Compressing one tile or strip.
#pragma once

#include "codec/codec.h"

unsigned tiff_compression_code(const WriteOptions *options);
unsigned tiff_predictor(const WriteOptions *options, SampleType type);
unsigned tiff_sample_format(SampleType type);

// Fails if the chosen compression cannot hold such pixels.
bool tiff_can_hold(const WriteOptions *options, Shape shape, Report *report);

// The "file" is the bytes of one chunk. JPEG chunks are whole JPEG files, with no profile.
void tiff_encode_chunk(Executor *exec, const WriteOptions *options, const Image *image,
                       EncodedFile *file);
bool tiff_encodes_chunks_on_gpu(const WriteOptions *options, SampleType type);

// This codec writes each image as one tile of a TIFF. It is no file format, and is not registered.
extern const Codec tiff_tile_codec;
