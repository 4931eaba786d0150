// GDAL keeps the mask of a PNG or another such image in NAME.msk, which is a TIFF. The TIFF codec
// reads such a file itself, and this module does so for all other formats.
#pragma once

#include "codec/codec.h"

// Whether an open source has such a file, and no other mask.
bool needs_mask_file(const Source *source);
// Returns the options to open that file with.
ReadOptions mask_file_options(const Source *source);
// Adds a channel for the opened mask, which must live as long as the source.
bool attach_mask_file(Source *source, const Source *mask, Report *report);

// Decodes the picture into the bands of `image`, and the mask into its last channel.
void decode_with_mask_file(Executor *host, const Source *source, const Image *image);
