#pragma once

#include "base/report.h"
#include "image/image.h"

// `tiff` is an EXIF block from its byte-order mark on. A missing or meaningless tag keeps the image
// as it is, like viewers do.
Orientation exif_orientation(Bytes tiff, Report *report);

// Makes a block true of a new picture of this shape: upright if `was_turned`, and with no thumbnail
// of the old one. No byte moves, since makers' notes hold offsets that nobody else can mend.
void exif_update(uint8_t *tiff, size_t size, Shape shape, bool was_turned);

// Sets the orientation in XMP text, if it has one, to upright.
void xmp_make_upright(uint8_t *text, size_t size);
