// This converts a TIFF's CIELAB to sRGB. Its white is D50, as in ICC profiles, and becomes sRGB's.
#pragma once

#include "codec/codec.h"

typedef struct LabCoding LabCoding;

// ICC's coding adds half their range to a* and b*, where TIFF's own has them signed. The result
// lives as long as the source, and is NULL if memory is short.
const LabCoding *lab_coding(Source *source, bool is_icc, Report *report);

// Converts packed pixels of three samples, which have one or two bytes each, to RGB of 8 bits.
void lab_to_srgb(const LabCoding *coding, const uint8_t *samples, size_t bytes, size_t count,
                 uint8_t *rgb);
