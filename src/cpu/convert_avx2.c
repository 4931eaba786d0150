#include "cpu/convert.h"

static void convert(Executor *exec, const Image *source, const Image *target,
                    const Conversion *conversion, uint64_t *clamped) {
    convert_plain.convert(exec, source, target, conversion, clamped);
}

static void find_extremes(Executor *exec, const Image *source, Extremes *extremes) {
    convert_plain.find_extremes(exec, source, extremes);
}

static void rechannel(Executor *exec, const Image *source, const Image *target) {
    convert_plain.rechannel(exec, source, target);
}

const ConvertKernels convert_avx2 = {convert, find_extremes, rechannel};
