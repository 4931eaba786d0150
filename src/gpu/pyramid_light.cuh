// Means of RGBA words in linear light. The cost lies in looking the light up, so shared memory
// holds a copy of that table for each lane, which avoids bank conflicts.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "kernels/pyramid_blend.h"
}

namespace {

// Each multiprocessor runs one large block, so that the tables are filled as seldom as possible.
constexpr unsigned BLEND_THREADS = 1024;

// Without a curve, the light is the code itself, in the same fixed-point format.
__device__ __forceinline__ uint32_t light_of_code(Curve curve, uint32_t code) {
    return curve ? __ldg(curve + code) : code << LIGHT_FRACTION_BITS;
}

// Returns the least light that rounds to the next code. For 255 it returns more than any light.
__device__ __forceinline__ uint32_t limit_of_code(Curve curve, uint32_t code) {
    return min(curve ? __ldg(curve + 256 + code) : (2 * code + 1) << (LIGHT_FRACTION_BITS - 1),
               1u << 23);
}

// Adding 2^23 to an f32 leaves its integer part in the low bits, as an offset from WHOLE_BIAS_BITS.
constexpr float WHOLE_BIAS = 1 << 23;
constexpr uint32_t WHOLE_BIAS_BITS = 0x4b000000;

struct LightTables {
    alignas(16) uint32_t light[256][WARP_LANES];
    // Adding its bucket's step to a light value gives that light's code in the top byte.
    uint32_t steps[SRGB8_BUCKETS];

    // For estimates, `light` holds f32, and `steps` allows for WHOLE_BIAS.
    template <bool FOR_ESTIMATES>
    __device__ __forceinline__ void fill(Curve curve) {
        constexpr unsigned VECTORS = WARP_LANES / 4;
#pragma unroll
        for (unsigned first = 0; first < 256 * VECTORS; first += BLEND_THREADS) {
            uint32_t value = light_of_code(curve, (first + threadIdx.x) / VECTORS);
            if (FOR_ESTIMATES)
                value = __float_as_uint(static_cast<float>(value));
            reinterpret_cast<uint4 *>(light)[first + threadIdx.x] = {value, value, value, value};
        }
#pragma unroll
        for (unsigned first = 0; first < SRGB8_BUCKETS; first += BLEND_THREADS) {
            unsigned bucket = min(first + threadIdx.x, SRGB8_BUCKETS - 1u);
            uint32_t code = curve ? __ldg(curve + 2 * 256 + bucket) : min(bucket, 255u);
            uint32_t step = ((code + 1) << 24) - limit_of_code(curve, code);
            if (bucket == first + threadIdx.x)
                steps[bucket] = step - (FOR_ESTIMATES ? WHOLE_BIAS_BITS : 0);
        }
        __syncthreads();
    }

    // One instruction picks the byte, scales it to a row of the table and adds the lane's offset.
    __device__ __forceinline__ uint32_t light_of(uint32_t pixel, unsigned channel) const {
        uint32_t row_bytes = sizeof light[0], lane_offset = threadIdx.x % WARP_LANES * 4;
        uint32_t offset = __dp4a(pixel, row_bytes << 8 * channel, lane_offset);
        return *reinterpret_cast<const uint32_t *>(reinterpret_cast<const char *>(light) + offset);
    }

    __device__ __forceinline__ uint32_t step_of(uint32_t value) const {
        return steps[value >> LIGHT_FRACTION_BITS & 0xfff];
    }
};

// Packs a pixel from the top byte of each colour and the low byte of `alpha`.
__device__ __forceinline__ uint32_t pack_pixel(const uint32_t (&colours)[3], uint32_t alpha) {
    return __byte_perm(__byte_perm(colours[0], colours[1], 0x73),
                       __byte_perm(colours[2], alpha, 0x43), 0x5410);
}

// Averages a 2x2 block in integers. Four products of an alpha and a light sum to less than 2^32.
__device__ __forceinline__ uint32_t blend_block(const LightTables &tables, uint3 upper, uint3 lower,
                                                bool alpha_weighted) {
    uint32_t pixels[4] = {upper.x, upper.y, lower.x, lower.y}, weights[4], alphas = 0;
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        alphas += pixels[i] >> 24;
    bool is_plain = !alpha_weighted || alphas == 0;
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        weights[i] = is_plain ? 1 : pixels[i] >> 24;
    uint32_t total = is_plain ? 4 : alphas, colours[3];
    // This is a little under 2^32 / total, so multiplying by it gives the quotient or 1 less.
    uint32_t reciprocal = UINT32_MAX / total;
#pragma unroll
    for (unsigned channel = 0; channel < 3; channel++) {
        uint32_t sum = 0;
#pragma unroll
        for (unsigned i = 0; i < 4; i++)
            sum += weights[i] * tables.light_of(pixels[i], channel);
        uint32_t light = __umulhi(sum, reciprocal);
        light += sum - light * total >= total;
        colours[channel] = tables.step_of(light) + light;
    }
    return pack_pixel(colours, (alphas + 2) / 4);
}

// Weighted sums, as ESTIMATE_ERROR describes them.
struct BlendEstimate {
    float light[3], alpha;

    static __device__ __forceinline__ BlendEstimate of_row(const LightTables &tables, uint3 pixels,
                                                           float3 areas, bool alpha_weighted) {
        BlendEstimate row;
        const uint32_t taps[] = {pixels.x, pixels.y, pixels.z};
        const float tap_areas[] = {areas.x, areas.y, areas.z};
#pragma unroll
        for (unsigned tap = 0; tap < 3; tap++) {
            float area = tap_areas[tap];
            float alpha = fmaf(static_cast<float>(taps[tap] >> 24), area, area * MIN_OPACITY);
            float weight = alpha_weighted ? alpha : area;
#pragma unroll
            for (unsigned i = 0; i < 3; i++) {
                float light = __uint_as_float(tables.light_of(taps[tap], i));
                row.light[i] = tap ? fmaf(weight, light, row.light[i]) : weight * light;
            }
            row.alpha = tap ? row.alpha + alpha : alpha;
        }
        return row;
    }

    static __device__ __forceinline__ BlendEstimate of_rows(BlendEstimate a, BlendEstimate b,
                                                            BlendEstimate c, float3 areas) {
        auto sum = [&](float first, float middle, float last) {
            return fmaf(areas.z, last, fmaf(areas.y, middle, areas.x * first));
        };
        return {{sum(a.light[0], b.light[0], c.light[0]), sum(a.light[1], b.light[1], c.light[1]),
                 sum(a.light[2], b.light[2], c.light[2])},
                sum(a.alpha, b.alpha, c.alpha)};
    }

    // Sets `pixel` to the least codes that the means can have. Returns false if one of them may be
    // 1 higher.
    __device__ __forceinline__ bool round(const LightTables &tables, float per_area,
                                          bool alpha_weighted, uint32_t &pixel) const {
        constexpr float LESS = 1 - ESTIMATE_ERROR, MORE = 1 + ESTIMATE_ERROR;
        float per_weight = alpha_weighted ? __fdividef(1, alpha) : per_area;
        uint32_t colours[3], doubts = 0;
#pragma unroll
        for (unsigned i = 0; i < 3; i++) {
            uint32_t least = __float_as_uint(__fmaf_rd(light[i], per_weight * LESS, WHOLE_BIAS));
            uint32_t most = __float_as_uint(__fmaf_rd(light[i], per_weight * MORE, WHOLE_BIAS));
            uint32_t step = tables.step_of(least);
            colours[i] = step + least;
            doubts |= colours[i] ^ (step + most);
        }
        float min_alpha = fmaf(alpha, per_area * LESS, WHOLE_BIAS);
        pixel = pack_pixel(colours, __float_as_uint(min_alpha));
        return doubts >> 24 == 0 && min_alpha == fmaf(alpha, per_area * MORE, WHOLE_BIAS);
    }
};

} // namespace
