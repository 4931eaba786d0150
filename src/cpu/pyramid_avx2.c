#include "cpu/pyramid.h"

static void reduce(Executor *exec, const Image *levels, size_t count, Reduction reduction) {
    reduce_by_rows(exec, levels, count, reduction, filter_row_plain, blend_row_plain);
}

static void resample(Executor *exec, const Resampling *job) {
    pyramid_plain.resample(exec, job);
}

const PyramidKernels pyramid_avx2 = {reduce, resample};
