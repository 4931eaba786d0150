// These functions compare a JPEG's quantizers and subsampling with those that we write.
#pragma once

#include "codec/codec.h"

// Returns whether the tables of this quality are nowhere coarser than the file's own.
bool jpeg_keeps_quality(const Source *source, int quality);

void jpeg_match_quality(const Source *source, bool is_in_place, WriteOptions *options);
