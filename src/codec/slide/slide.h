// The slides of all vendors but Aperio, through OpenSlide.
#pragma once

#include "codec/codec.h"

// No signature chooses this codec. It takes the files that vendor_of_slide names.
extern const Codec slide_codec;
