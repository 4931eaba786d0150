// This counts a TIFF file's pictures, leaving out the overviews and masks that are stored beside
// them.
#pragma once

#include "codec/codec.h"

// A directory that cannot be read counts as a picture, since nothing shows that it is not one.
size_t tiff_count_pages(const Source *source);
