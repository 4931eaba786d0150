#pragma once

#include "base/report.h"
#include "image/image.h"

// `tiff` is an EXIF block from its byte-order mark on. A missing or meaningless tag keeps the image
// as it is, like viewers do.
Orientation exif_orientation(Bytes tiff, Report *report);
