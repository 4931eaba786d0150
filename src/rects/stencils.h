// Figures to stencils. A pixel is picked if its centre is inside.
#pragma once

#include "kernels/tint.h"
#include "rects/box_list.h"

// One stencil to be: a figure's polygons and masks, which are tinted, or its lines and keypoints.
typedef struct {
    Area area; // within the image
    uint32_t figure, ink;
    bool is_stroked;
    const char *bones; // as a BoxClass has them; may be NULL
} Cutout;

// Those of one image. Zero but for the first is empty.
typedef struct {
    double stroke_width;
    Figures figures;
    ARRAY_OF(Cutout) cutouts;
} Cutouts;

// Adds the cutout of one sort that a figure of `figures` has, if any of it is in the image.
void add_cutout(Cutouts *cutouts, Cutout cutout, Shape shape, Report *report);
void cutouts_release(Cutouts *cutouts);

static inline size_t stencil_words(Area area) {
    return stencil_pitch(area) * (size_t)(area.bottom - area.top);
}

// Fills the words of `area`, a part of the cutout's. `scratch` has as many, all zero, and stays so.
void cut_stencil(const Cutouts *cutouts, const Cutout *cutout, Area area, uint32_t *words,
                 uint32_t *scratch);
