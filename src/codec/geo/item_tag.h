// The GDAL_METADATA tag of a TIFF holds GDAL's items as XML.
#pragma once

#include "codec/byte_array.h"
#include "codec/codec.h"

// Damage earns a warning, since GDAL reads such a file too.
void read_item_tag(Source *source, Bytes xml, Report *report);

// Appends the tag's value with its NUL, or nothing if there is nothing to say. The file has `bands`
// bands, to which its other tags give the `stored` roles.
void write_item_tag(ByteArray *xml, const Metadata *metadata, size_t bands, Roles stored,
                    Report *report);
