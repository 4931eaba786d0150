// Changes of sample type and of channels, for any command to use.
//
// `source` is on the executor's device, and so is the result: a new image in the arena, or `source`
// itself where nothing changes. Samples that had to be clamped earn a warning.
#pragma once

#include "ops/sample_range.h"

// Keeps the values, rounding and clamping them to the type.
Image cast_image(Executor *exec, const Image *source, SampleType type);

// Computes scale * x + offset for each sample x, as one fused multiply-add.
Image scale_image(Executor *exec, const Image *source, SampleType type, double scale,
                  double offset);

// Maps the full range of the source's type to the full range of `type`.
Image rescale_image(Executor *exec, const Image *source, SampleType type);

// Maps the range from 0 to `white` to the full range of `type`.
Image stretch_image(Executor *exec, const Image *source, double white, SampleType type);

// Maps the extreme finite colour samples to the full range, and rescales alpha. It never warns.
Image normalize_image(Executor *exec, const Image *source, SampleType type);

// These do the same for a range that is known, and for the one that the host finds in `judged`.
Image normalize_to_range(Executor *exec, const Image *source, SampleType type, Extremes range);
Image normalize_by_rule(Executor *exec, const Image *source, SampleType type, const Image *judged,
                        RangeRule rule);

// Adds opaque alpha or drops it, repeats grey, or takes luma.
Image rechannel_image(Executor *exec, const Image *source, size_t channels);
