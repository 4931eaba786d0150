// Metadata is what a file says about its pixels. It is passed on to the outputs.
#pragma once

#include "image/image.h"

// A zeroed struct means no profile. The members point into the input file, whose bytes outlive the
// outputs.
typedef struct {
    Bytes png_iccp, png_srgb, png_gama, png_chrm, png_cicp; // chunk payloads
    Bytes jpeg_with_icc; // the headers of a JPEG that carries ICC segments
    size_t icc_bytes;    // the size of the profile in those segments, or in `plain_icc`
    Bytes plain_icc;     // uncompressed, as TIFF and WebP store it
    // A profile for grey pixels cannot be used for colour pixels, nor the reverse.
    bool is_grey;
} ColourProfile;

// An image has a palette only when its samples are indices into it.
typedef struct {
    // These are laid out as PNG's PLTE and tRNS payloads. Indices of 16 bits may have more than
    // 256.
    Bytes colours, alphas;
} Palette;

// The no-data value is the sample value that means "no measurement".
typedef struct {
    bool is_set;
    bool is_from_option; // The user gave it, and no file did.
    double value;        // may be NaN
} NoData;

typedef enum {
    COLOURS_UNSTATED, // The file does not say, so the number of bands suggests grey or RGB.
    COLOURS_GREY,     // The first band is grey, or one measurement among others.
    COLOURS_RGB,      // The first three bands are red, green and blue.
} Colours;

// What the channels of an image are. Any band that is neither colour nor alpha is data.
typedef struct {
    Colours colours;
    size_t alpha; // This is the index of the alpha band, or 0 if there is none.
    // The last channel is no band, but a mask. It is 0 where a pixel is invalid, and the top of the
    // type's full range elsewhere.
    bool has_mask;
} Roles;

// These are the roles of grey or RGB, with alpha after it if there is another channel.
static inline Roles picture_roles(Shape shape) {
    return (Roles){.colours = shape.channels < 3 ? COLOURS_GREY : COLOURS_RGB,
                   .alpha = has_extra_channel(shape) ? shape.channels - 1 : 0,
                   .has_mask = false};
}

static inline size_t band_count(Shape shape, Roles roles) {
    return shape.channels - roles.has_mask;
}

// Returns 3 if the first three bands are red, green and blue, and otherwise 1.
static inline size_t colour_bands(Shape shape, Roles roles) {
    size_t count = band_count(shape, roles) - (roles.alpha > 0);
    bool is_colour = roles.colours == COLOURS_RGB ||
                     (roles.colours == COLOURS_UNSTATED && (count == 3 || count == 4));
    return is_colour && roles.alpha != 1 && roles.alpha != 2 ? 3 : 1;
}

// Returns how many of the first bands take a colour that the user paints. Three bands all do,
// whatever their roles, since many programs write RGB without saying so.
static inline size_t painted_bands(Shape shape, Roles roles) {
    if (band_count(shape, roles) - (roles.alpha > 0) == 3)
        roles.colours = COLOURS_RGB;
    return colour_bands(shape, roles);
}

// What a file says about one band. A text is NULL where it says nothing.
typedef struct {
    const char *name, *unit;
    const char *role;     // This is GDAL's word, such as "nir", if Roles does not imply it.
    double scale, offset; // A sample x stands for scale * x + offset.
    size_t origin;        // The band had this index in the input, or is new if it is NEW_BAND.
} Band;

#define NEW_BAND SIZE_MAX

#define MICRONS_IN_METRE 1e6

// The size of a pixel. A zeroed struct means that the file states none.
typedef struct {
    double across, down; // These are pixels to the metre.
    bool is_aspect_only; // The file gives no unit, so only the ratio of the two means anything.
    // It is the scale of what is shown, as in a TIFF, and so follows a change of size. Otherwise it
    // is a size for printing, which such a change drops.
    bool follows_scaling;
    // The input's pixels are small enough to be a microscope's, or the user has given their size.
    bool is_measured;
} Resolution;

// Leica's and MIRAX's pictures have empty space around what was scanned. This is the top left
// corner of that scanned area, in the full picture's pixels. It is zero for other images.
typedef struct {
    double x, y;
} ScanCorner;

// This maps the point (x, y) to (m[0][0] x + m[0][1] y + m[0][2], m[1][0] x + m[1][1] y + m[1][2]).
// The point (0, 0) is the top left corner of the first pixel.
typedef struct {
    double m[2][3];
} Matrix;

static const Matrix identity_matrix = {.m = {{1, 0, 0}, {0, 1, 0}}};

// These two are defined in codec/geo. The first says where on Earth the upright input lies. The
// second holds the other items of GDAL's metadata, of the image and of each band.
typedef struct Georeference Georeference;
typedef struct GdalItems GdalItems;

// Its pointers may be NULL. What they point to lives until the input is closed.
typedef struct {
    Roles roles;
    const Band *bands; // There is one for each band, and then one more for a new alpha band.
    ColourProfile profile;
    Palette palette;
    bool is_categorical;    // Samples stand for classes, so no step makes a new value unasked.
    bool stays_categorical; // --categorical was given, so they stay classes after any step.
    // This is the sample value of white, or 0 if white is the type's greatest value.
    unsigned maxval;
    NoData nodata;
    bool is_on_glass;      // It is a slide in RGB, so what lies outside the scan is white.
    Resolution resolution; // It is that of these pixels, and not of the input's.
    const Georeference *georeference;
    Matrix from_input; // This takes the points of the upright input to these pixels.
    const GdalItems *items;
    // If the reader had to leave out some of the georeference or the items, this is the error for a
    // result that should hold them.
    const char *refusal;
    bool has_input_classes; // A sample stands for the class that it stood for in the input.
    bool has_input_samples; // No sample has been changed or left out, so statistics still hold.
} Metadata;

// Returns a word such as "red", "alpha" or "data".
static inline const char *band_role(const Metadata *metadata, Shape shape, size_t index) {
    static const char *const rgb[] = {"red", "green", "blue"};
    Roles roles = metadata->roles;
    size_t count = band_count(shape, roles);
    if (index && index == roles.alpha)
        return "alpha";
    if (metadata->bands && metadata->bands[index].role)
        return metadata->bands[index].role;
    if (roles.colours == COLOURS_RGB ||
        (roles.colours == COLOURS_UNSTATED && count - (roles.alpha > 0) == 3))
        return index < 3 ? rgb[index] : "data";
    if (metadata->palette.colours.size)
        return "palette";
    return !index && (roles.colours == COLOURS_GREY || count - (roles.alpha > 0) == 1) ? "grey"
                                                                                       : "data";
}
