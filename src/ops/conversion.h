// Changes of sample type and of channels, for any command to use.
//
// `source` is on the executor's device, and so is the result: a new image in the arena, or `source`
// itself where nothing changes. Samples that had to be clamped earn a warning.
#pragma once

#include "exec/executor.h"

// The same values, rounded and clamped.
Image cast_image(Executor *exec, const Image *source, SampleType type);

// scale x + offset, as one fused multiply-add.
Image scale_image(Executor *exec, const Image *source, SampleType type, double scale,
                  double offset);

// Full range to full range.
Image rescale_image(Executor *exec, const Image *source, SampleType type);

// From 0 and `white` to the full range.
Image stretch_image(Executor *exec, const Image *source, double white, SampleType type);

// The least and greatest finite colour samples to the full range; alpha is rescaled. Never warns.
Image normalize_image(Executor *exec, const Image *source, SampleType type);

// Adds opaque alpha or drops it, repeats grey, or takes luma.
Image rechannel_image(Executor *exec, const Image *source, size_t channels);
