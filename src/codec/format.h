// File formats: their names, and what each can hold.
#pragma once

#include "base/report.h"
#include "image/image.h"

typedef enum {
    FORMAT_NONE = -1,
    FORMAT_PNG,
    FORMAT_PFM,
    FORMAT_NPY,
    FORMAT_JPG,
    FORMAT_PNM,
    FORMAT_BMP,
    FORMAT_TGA,
    FORMAT_HDR,
    FORMAT_GIF, // read only from here on
    FORMAT_PSD,
} Format;

// The writable formats, indexed by Format and ended by NULL.
extern const char *const writable_format_names[];

// Also the extension that outputs get.
const char *format_name(Format format);

// In any letter case, without the dot; jpeg, pgm and ppm count. Else FORMAT_NONE.
Format format_from_extension(const char *extension);

static inline bool format_is_writable(Format format) {
    return format > FORMAT_NONE && format < FORMAT_GIF;
}

Format default_format(Shape shape);

// The failure gives the `convert` command that would make the image fit.
bool format_can_hold(Format format, Shape shape, Report *report);

// PNM's extensions also say grey or colour.
void warn_if_extension_misleads(const char *extension, Shape shape, Report *report);
