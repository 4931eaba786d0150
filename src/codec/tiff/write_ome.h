// The XML that makes a TIFF an OME-TIFF.
#pragma once

#include "codec/byte_array.h"
#include "codec/tiff/storage.h"

// Whether .ome stands before the extension.
bool has_ome_name(const char *path);

// Returns into how many directories an OME-TIFF divides an image. Its readers expect red, green and
// blue together, and any other band in a directory of its own.
size_t ome_plane_count(Shape shape, Roles roles);

// Fails if an OME-TIFF cannot hold an image of these channels, and warns of what it leaves out.
bool ome_can_hold(const WriteOptions *options, Shape shape, const Metadata *metadata,
                  Report *report);

// Appends the description of `planes` directories of this shape, with the NUL that ends it.
void write_ome_description(ByteArray *text, Shape plane, size_t planes, const Metadata *metadata,
                           Report *report);
