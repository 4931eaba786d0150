// These functions prepare a JPEG file for the GPU's decoder.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/checkpoints.h"
#include "codec/jpeg/decode_gpu.h"

// Returns whether the file's headers are of a kind that the GPU decodes.
bool jpeg_decodes_on_gpu(const Source *source);
void jpeg_decode_on_gpu(Executor *exec, const Source *source, const Image *image);
void jpeg_decode_window_on_gpu(Executor *exec, const Source *source, const JpegTarget *target);

// Lays out the scan of such a file, which must be sequential, in the arena of `host`. Anything else
// that is unusual fails as FAILURE_DECLINED, which leaves the file to libjpeg-turbo.
JpegScan jpeg_stage(Executor *host, const Source *source);

// Fills `strip` with the rows from `top` on, and moves the window of checkpoints to the band above
// them. Returns false for rows near the image's end, and at any sign of damage.
bool jpeg_decode_rows_on_gpu(Executor *exec, JpegCheckpoints *known, size_t top,
                             const Image *strip);
