// Chooses the arithmetic and the coefficients of each kind of conversion.
#pragma once

#include "kernels/convert.h"
#include "kernels/extremes.h"

Conversion plan_cast(SampleType from, SampleType to);
Conversion plan_scale(SampleType from, SampleType to, double scale, double offset);
Conversion plan_rescale(SampleType from, SampleType to);
Conversion plan_stretch(SampleType from, double white, SampleType to);
Conversion plan_normalize(Shape from, SampleType to, Extremes extremes);

// Returns false if no sample can be clamped, so that the caller need not wait for the count.
bool conversion_may_clamp(const Conversion *conversion, SampleType from, SampleType to);
