// Telling, without loading OpenSlide, which files are left to it.
#pragma once

#include "codec/options.h"

// Returns the maker of a slide that is a TIFF with rules of its own, or else NULL. Aperio's slides
// are not among these.
const char *vendor_of_tiff(Bytes file);

// Returns the kind of slide, such as "Hamamatsu", or NULL if the file is not for OpenSlide. With
// --page, a TIFF is not, since its directories are then read as they are stored.
const char *vendor_of_slide(Bytes file, const ReadOptions *options);
