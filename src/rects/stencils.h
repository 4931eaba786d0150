// Turns figures into stencils. A pixel is selected if its centre is inside the figure.
#pragma once

#include "kernels/tint.h"
#include "rects/box_list.h"

// A Cutout describes a stencil that has yet to be made. It covers either a figure's polygons and
// masks, which are tinted, or its lines and keypoints.
typedef struct {
    Area area; // within the image
    uint32_t figure, ink;
    bool is_stroked;
    const char *bones; // in BoxClass's format; may be NULL
} Cutout;

// The cutouts of one image. To initialise it, set `stroke_width` and zero the rest.
typedef struct {
    double stroke_width;
    Figures figures;
    ARRAY_OF(Cutout) cutouts;
} Cutouts;

// Adds a cutout for a figure of `cutouts->figures`, if the figure has parts of the kind that
// `is_stroked` asks for and reaches into the image.
void add_cutout(Cutouts *cutouts, Cutout cutout, Shape shape, Report *report);
void cutouts_release(Cutouts *cutouts);

static inline size_t stencil_words(Area area) {
    return stencil_pitch(area) * (size_t)(area.bottom - area.top);
}

// Fills the stencil's words for `area`, which is a part of the cutout's area. `scratch` must have
// as many words, all zero, and is left zeroed.
void cut_stencil(const Cutouts *cutouts, const Cutout *cutout, Area area, uint32_t *words,
                 uint32_t *scratch);
