#include "codec/density.h"

#include <math.h>

#define MAX_DENSITY_ERROR 0.01
// Errors that differ by less than this are equal but for the rounding of doubles.
#define MIN_GAIN 1e-9

Resolution resolution_from_density(double across, double down, double units_per_metre) {
    bool is_aspect_only = units_per_metre == 0;
    if (!(across > 0 && down > 0) || (is_aspect_only && across == down))
        return (Resolution){0};
    double scale = is_aspect_only ? 1 : units_per_metre;
    return (Resolution){
        .across = across * scale, .down = down * scale, .is_aspect_only = is_aspect_only};
}

// Returns the relative error of storing this number, which is infinite if it is out of range.
static double rounding_error(double number, const DensityFormat *format) {
    double whole = round(number);
    return whole >= 1 && whole <= format->max_number ? fabs(whole - number) / number : INFINITY;
}

static double density_error(double across, double down, const DensityFormat *format) {
    return fmax(rounding_error(across, format), rounding_error(down, format));
}

// Keeps whole numbers as they are, and otherwise makes the greater one large enough to be exact.
static Density ratio_for(Resolution resolution, const DensityFormat *format) {
    double across = resolution.across, down = resolution.down, greater = fmax(across, down);
    if (across == down || !isfinite(greater))
        return (Density){.across = 1, .down = 1};
    double scale = density_error(across, down, format) < MIN_GAIN ? 1 : 60000 / greater;
    return (Density){.across = (uint32_t)fmax(round(across * scale), 1),
                     .down = (uint32_t)fmax(round(down * scale), 1)};
}

Density density_for(Resolution resolution, const DensityFormat *format, Report *report) {
    Density best = ratio_for(resolution, format);
    if (resolution.is_aspect_only)
        return best;
    double least_error = MAX_DENSITY_ERROR;
    for (unsigned i = 0; i < format->unit_count; i++) {
        double across = resolution.across / format->units_per_metre[i],
               down = resolution.down / format->units_per_metre[i];
        double error = density_error(across, down, format);
        if (error < least_error - MIN_GAIN) {
            least_error = error;
            best = (Density){
                .across = (uint32_t)round(across), .down = (uint32_t)round(down), .unit = i + 1};
        }
    }
    if (!best.unit)
        add_warning(
            report,
            "%s cannot state a pixel size as %s as this image's, so it is left out; write TIFF to keep it",
            format->title, resolution.across > 1000 ? "small" : "large");
    return best;
}
