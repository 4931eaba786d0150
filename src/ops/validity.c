#include "ops/validity.h"

#include <math.h>

// A value this large is no measurement, so its neighbours can count as no-data too.
#define MIN_HUGE_NODATA 1e30
// C's %g prints six digits, which leaves this much doubt.
#define PRINTING_ERROR 5e-6

SkippedSample samples_to_skip(NoData nodata, Roles roles, Shape shape) {
    SampleType type = shape.type;
    SkippedSample skipped = {.mask = roles.has_mask ? shape.channels - 1 : 0};
    if (!nodata.is_set || (isnan(nodata.value) && !sample_is_float(type)))
        return skipped;
    skipped.bits = rounded_bits(type, nodata.value, &(uint64_t){0}) &
                   UINT64_MAX >> (64 - 8 * sample_bytes(type));
    double value = value_of_bits(type, skipped.bits);
    double doubt =
        isfinite(value) && fabs(value) >= MIN_HUGE_NODATA ? fabs(value) * PRINTING_ERROR : 0;
    skipped.has_value = sample_is_float(type) || value == nodata.value;
    skipped.is_nan = isnan(value);
    skipped.least = value - doubt;
    skipped.greatest = value + doubt;
    return skipped;
}
