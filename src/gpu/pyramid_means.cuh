// Means of a 2x2 block that are not plain. Each gives the same bits as halve_pixel.
#pragma once

#include "gpu/pyramid_light.cuh"

extern "C" {
#include "kernels/nodata.h"
}

namespace {

// This is the mean of the samples that are not no-data. An integer T also serves its signed type.
template <typename T>
struct ValidMean {
    static __device__ __forceinline__ uint32_t of(const NarrowNoData &nodata,
                                                  const uint32_t (&block)[4]) {
        uint32_t sum = 0, count = 0;
#pragma unroll
        for (uint32_t bits : block) {
            uint32_t rank = bits ^ nodata.sign;
            if (rank != nodata.rank)
                sum += rank, count++;
        }
        sum += count / 2;
        uint32_t mean = count == 3 ? sum / 3 : sum >> count / 2;
        return count == 0 ? block[0] : mean == nodata.rank ? nodata.neighbour : mean ^ nodata.sign;
    }
};

template <>
struct ValidMean<float> {
    static __device__ __forceinline__ bool is_gap(const NarrowNoData &nodata, float value) {
        return __float_as_uint(value) * nodata.scale - nodata.first <= nodata.span;
    }

    // Returns sum / 3, correctly rounded, in far fewer instructions and registers than a division.
    static __device__ __forceinline__ double third_of(double sum) {
        double estimate = sum * (1.0 / 3), exact = fma(fma(-3.0, estimate, sum), 1.0 / 3, estimate);
        return exact == exact ? exact : sum; // An infinite sum makes the correction NaN.
    }

    static __device__ __forceinline__ uint32_t of(const NarrowNoData &nodata,
                                                  const uint32_t (&block)[4]) {
        float values[4];
        bool gaps[4], has_gaps = false, is_empty = true;
#pragma unroll
        for (unsigned i = 0; i < 4; i++) {
            values[i] = __uint_as_float(block[i]);
            gaps[i] = is_gap(nodata, values[i]);
            has_gaps |= gaps[i];
            is_empty &= gaps[i];
        }
        float mean = BOX_OF_FLOATS(values[0], values[1], values[2], values[3]);
        // Only the blocks at the edge of a gap need f64, which is slow on most GPUs.
        if (has_gaps && !is_empty) {
            double sum = 0;
            unsigned count = 0;
#pragma unroll
            for (unsigned i = 0; i < 4; i++) {
                sum += gaps[i] ? 0.0f : values[i];
                count += !gaps[i];
            }
            double third = third_of(sum);
            mean = static_cast<float>(count == 3 ? third : count == 2 ? sum / 2 : sum);
        }
        return is_empty               ? block[0]
               : is_gap(nodata, mean) ? nodata.neighbour
                                      : __float_as_uint(mean);
    }
};

// This is the mean of pixels of four bytes, weighed by the last, which is alpha or a mask.
template <bool IS_MASK>
struct WeightedMean {
    static __device__ __forceinline__ uint32_t of(const NarrowNoData &,
                                                  const uint32_t (&block)[4]) {
        constexpr uint32_t ONES = 0x01010101;
        uint32_t fronts[] = {__byte_perm(block[0], block[1], 0x5140),
                             __byte_perm(block[2], block[3], 0x5140)};
        uint32_t backs[] = {__byte_perm(block[0], block[1], 0x7362),
                            __byte_perm(block[2], block[3], 0x7362)};
        // Each of these words holds one channel of all four pixels.
        uint32_t colours[] = {__byte_perm(fronts[0], fronts[1], 0x5410),
                              __byte_perm(fronts[0], fronts[1], 0x7632),
                              __byte_perm(backs[0], backs[1], 0x5410)};
        uint32_t alphas = __byte_perm(backs[0], backs[1], 0x7632);
        uint32_t weights = !IS_MASK ? (alphas ? alphas : ONES)
                           : alphas ? (((alphas & 0x7f7f7f7f) + 0x7f7f7f7f) | alphas) >> 7 & ONES
                                    : 1;
        // Conversion instructions are slow, so numbers pass through the mantissa of WHOLE_BIAS. The
        // half that is added to each sum keeps the quotient further from a whole number than the
        // error of the reciprocal can move it.
        uint32_t total = __dp4a(weights, ONES, 0u);
        float per_total = __fdividef(1, __uint_as_float(WHOLE_BIAS_BITS + total) - WHOLE_BIAS);
#pragma unroll
        for (uint32_t &colour : colours) {
            float sum = __uint_as_float(__dp4a(colour, weights, WHOLE_BIAS_BITS + total / 2)) -
                        (WHOLE_BIAS - 0.5f);
            colour = __float_as_uint(__fmaf_rd(sum, per_total, WHOLE_BIAS));
        }
        uint32_t last = IS_MASK ? (alphas ? UINT8_MAX : 0) : __dp4a(alphas, ONES, 2u) / 4;
        return __byte_perm(__byte_perm(colours[0], colours[1], 0x40),
                           __byte_perm(colours[2], last, 0x40), 0x5410);
    }
};

} // namespace
