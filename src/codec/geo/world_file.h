// A world file is six lines, with the numbers of a transform that counts from the centre of the
// first pixel.
#pragma once

#include "codec/byte_array.h"
#include "codec/geo/georeference.h"

// Gives the draft the file's transform. Errors name `path`.
void read_world_file(Bytes text, const char *path, Georeference *draft, Report *report);
// The metadata must have a transform.
void write_world_file(ByteArray *text, const Metadata *metadata, Report *report);
