// Finding the samples of a frame that are no measurement.
#pragma once

#include "codec/metadata.h"
#include "kernels/skipped.h"

// `shape` includes the mask's channel, if the roles have one.
SkippedSample samples_to_skip(NoData nodata, Roles roles, Shape shape);

static inline SkippedSample skipped_in(const Metadata *metadata, Shape shape) {
    return samples_to_skip(metadata->nodata, metadata->roles, shape);
}

static inline bool skips_any(SkippedSample skipped) {
    return skipped.has_value || skipped.mask;
}
