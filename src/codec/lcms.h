// Little CMS is loaded only when a transform is first made, so that other commands start no slower.
// Each transform has a context, an error handler and a limited heap of its own.
#pragma once

#include "base/report.h"

// These are the x and y of the white point, and then of red, green and blue.
typedef struct {
    double xy[4][2];
} Chromaticities;

static const Chromaticities srgb_chromaticities = {
    .xy = {{0.3127, 0.3290}, {0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}}};

// A colour space is an ICC profile or, if that is empty, the other two members.
typedef struct {
    Bytes icc;
    Chromaticities chromaticities;
    double gamma; // Light is the sample to this power. It is 0 for sRGB's own curve.
} ColourSpace;

// A transform reads such pixels, and writes sRGB of the same sample type. Grey stays grey.
typedef enum {
    TRANSFORM_GREY_F32,
    TRANSFORM_RGB_F32,
    TRANSFORM_RGB_U8,
    TRANSFORM_CMYK_U8,
    TRANSFORM_INVERTED_CMYK_U8,
    TRANSFORM_CMYK_U16,
} TransformInput;

typedef struct Transform Transform;

// Returns the most heap memory that a transform may take. A profile that needs more is refused.
static inline size_t max_transform_bytes(size_t icc_bytes) {
    return (4 << 20) + 16 * icc_bytes;
}

// Returns a transform to sRGB with the perceptual intent. If Little CMS refuses the colour space,
// the result is NULL and the report has not failed. It fails if the library or memory is lacking.
Transform *transform_open(const ColourSpace *space, TransformInput input, Report *report);
// Converts packed pixels. Several threads may call it at once, and `target` may be `source` if
// their pixels have the same size.
void transform_pixels(const Transform *transform, const void *source, void *target, size_t count);
// `transform` may be NULL.
void transform_close(Transform *transform);

enum {
    MAX_MADE_ICC_BYTES = 2048,
};

// Writes an ICC profile for a space that has none, and returns its size, or 0 after a failure.
size_t make_icc(const ColourSpace *space, bool is_grey, uint8_t icc[MAX_MADE_ICC_BYTES],
                Report *report);
