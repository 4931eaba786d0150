// These functions copy IPTC captions, keywords and credits, and the Photoshop resource that holds
// them.
#pragma once

#include "codec/byte_array.h"

// Appends the data sets that describe the picture, and warns if there are others, such as a
// preview.
void iptc_carry_over(Bytes data_sets, ByteArray *kept, Report *report);

// Appends the IPTC resource, filtered as by iptc_carry_over, and warns if there are other
// resources.
void photoshop_carry_over(Bytes resources, ByteArray *kept, Report *report);
