// This counts a TIFF file's pictures. It leaves out the overviews and previews, which can be made
// again, and the mask that is read with the page.
#pragma once

#include "codec/codec.h"

// A directory that cannot be read counts as a picture, since nothing shows that it is not one.
size_t tiff_count_pages(const Source *source);
