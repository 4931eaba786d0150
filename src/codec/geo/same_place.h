// Compares the places of two images, such as an image and its mask.
#pragma once

#include "codec/codec.h"

// Returns whether two images have transforms in the same CRS, and cover different ground. The sizes
// are those of the pixels that each Metadata describes.
bool lie_in_different_places(const Metadata *first, Size first_size, const Metadata *second,
                             Size second_size);
