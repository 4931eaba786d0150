#include "ops/scan_sums.h"

#include <float.h>

#include "exec/executor.h"

__extension__ typedef unsigned __int128 Wide;

static Wide terms_per_sum(Sums sums) {
    return (Wide)(sums.axis == AXIS_Y ? 1 : sums.input.width) *
           (sums.axis == AXIS_X ? 1 : sums.input.height);
}

static Wide most_negative(SampleType type) {
    return sample_is_signed(type) ? (Wide)integer_greatest(type) + 1 : 0;
}

bool sums_fit(Sums sums, SampleType type) {
    if (sample_is_float(sums.input.type))
        return false;
    Wide above = integer_greatest(sums.input.type), below = most_negative(sums.input.type);
    if (sums.squared) {
        above = below ? below * below : above * above;
        below = 0;
    }
    Wide whole_floats = (Wide)1 << (type == SAMPLE_F32 ? FLT_MANT_DIG : DBL_MANT_DIG);
    Wide room_above = sample_is_float(type) ? whole_floats : integer_greatest(type);
    Wide room_below = sample_is_float(type) ? whole_floats : most_negative(type);
    return above <= room_above / terms_per_sum(sums) && below <= room_below / terms_per_sum(sums);
}

SampleType default_sum_type(Sums sums) {
    bool is_signed = sample_is_signed(sums.input.type);
    SampleType narrow = is_signed ? SAMPLE_S32 : SAMPLE_U32;
    SampleType wide = is_signed ? SAMPLE_S64 : SAMPLE_U64;
    if (sample_bytes(sums.input.type) == 1 && sums_fit(sums, narrow))
        return narrow;
    return sums_fit(sums, wide) ? wide : SAMPLE_F64;
}

void bound_sum_errors(Executor *exec, Sums sums, const Image *input, const Image *bounds) {
    CPU_KERNELS(exec, scan)
        ->scan(exec, input, bounds, sums.axis,
               sums.squared ? SCAN_SUM_OF_SQUARES : SCAN_SUM_OF_MAGNITUDES);
    for (size_t y = 0; exec_is_live(exec) && y < bounds->shape.height; y++)
        for (size_t i = 0; i < row_samples(bounds->shape); i++)
            ((double *)image_row(bounds, y))[i] *= 1e-12;
}
