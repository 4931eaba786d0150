// What the plain and the vector pyramid kernels share.
#pragma once

#include "exec/executor.h"
#include "kernels/pyramid_blend.h"

// Makes the pixels from `first` up to `end` of target row `y`.
typedef void (*RowKernel)(const Halving *step, size_t y, size_t first, size_t end);

// This takes any step.
void halve_row_plain(const Halving *step, size_t y, size_t first, size_t end);
// This takes a step that passes is_picture_halving, and averages.
void blend_row_plain(const Halving *step, size_t y, size_t first, size_t end);

// Implements PyramidKernels.reduce, given a row kernel that takes any step.
void reduce_by_rows(Executor *exec, const Image *levels, size_t count, Reduction reduction,
                    const ChannelRoles *roles, RowKernel make_row);

// Resamples the pixels from `first` up to `end` of target row `y`.
void resample_row_plain(const Resampling *job, size_t y, size_t first, size_t end);
// Implements PyramidKernels.resample, given a function that makes a band of rows from the job.
void resample_by_bands(Executor *exec, const Resampling *job, BandBody make_band);
