// What the plain and the vector pyramid kernels share.
#pragma once

#include "exec/executor.h"
#include "kernels/pyramid_blend.h"

// Makes the pixels from `first` up to `end` of target row `y`.
typedef void (*RowKernel)(const Halving *step, size_t y, size_t first, size_t end);

void filter_row_plain(const Halving *step, size_t y, size_t first, size_t end);
void blend_row_plain(const Halving *step, size_t y, size_t first, size_t end);

// Implements PyramidKernels.reduce, given row kernels that do the work of filter_block and
// blend_pixel.
void reduce_by_rows(Executor *exec, const Image *levels, size_t count, Reduction reduction,
                    RowKernel filter_row, RowKernel blend_row);

// Resamples the pixels from `first` up to `end` of target row `y`.
void resample_row_plain(const Resampling *job, size_t y, size_t first, size_t end);
// Implements PyramidKernels.resample, given a function that makes a band of rows from the job.
void resample_by_bands(Executor *exec, const Resampling *job, BandBody make_band);
