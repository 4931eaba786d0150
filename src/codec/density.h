// A density is a resolution as PNG, JFIF and EXIF store it: two numbers of pixels to a unit.
#pragma once

#include "base/report.h"
#include "codec/metadata.h"

#define INCHES_PER_METRE (1 / 0.0254)
#define CENTIMETRES_PER_METRE 100.0

// Returns the resolution that a file states. `units_per_metre` is 0 if it names no unit, and equal
// numbers then say nothing.
Resolution resolution_from_density(double across, double down, double units_per_metre);

static inline bool states_resolution(Resolution resolution) {
    return resolution.across > 0 && resolution.down > 0;
}

static inline Resolution upright_resolution(Resolution stored, Orientation orientation) {
    Resolution upright = stored;
    if (orientation >= ORIENT_TRANSPOSE)
        upright.across = stored.down, upright.down = stored.across;
    return upright;
}

// These are the densities that a format can store.
typedef struct {
    const char *title;
    uint32_t max_number;
    size_t unit_count;
    double units_per_metre[2];
} DensityFormat;

typedef struct {
    uint32_t across, down;
    unsigned unit; // This counts the format's units from 1, or is 0 if only the ratio is stated.
} Density;

// Returns the density that is nearest to a stated resolution. If none is within 1%, it warns and
// gives only the ratio.
Density density_for(Resolution resolution, const DensityFormat *format, Report *report);
