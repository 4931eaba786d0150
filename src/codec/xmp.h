// This copies XMP metadata, which is RDF written in XML.
#pragma once

#include "codec/byte_array.h"

enum {
    MAX_XMP_BYTES = 16 << 20,
};

// Appends the packet, without the properties that hold or describe other pictures, and marked as
// upright if `was_turned`. Appends nothing if the packet is malformed or exceeds a limit. Every
// loss gives a warning.
void xmp_carry_over(Bytes packet, bool was_turned, ByteArray *kept, Report *report);
