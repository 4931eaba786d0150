// Weighted means for a pyramid: by area, by alpha and in linear light. For C and CUDA.
// Integer results are exact, so a kernel may add in any order.
#pragma once

#include "kernels/pyramid_block.h"
#include "kernels/srgb.h"

// One level from the one before.
typedef struct {
    Image source, target;
    Filter filter;
    Curve curve; // in the executor's memory; NULL if samples are linear
    bool alpha_weighted;
} Halving;

SHARED_INLINE Halving halving_of(const Image *levels, Reduction reduction, Curve curve) {
    Halving step = {levels[0], levels[1], reduction.filter, curve,
                    reduction.alpha_weighted && has_alpha(levels->shape)};
    return step;
}

// Whether each target pixel comes from a block of 2x2 alone.
SHARED_INLINE bool halves_by_blocks(Shape source, Filter filter) {
    return filter != FILTER_AREA || (source.width | source.height) % 2 == 0;
}

// How many of the next levels, `most` at most, need no more than filter_block.
SHARED_INLINE size_t count_block_levels(const Halving *step, size_t most) {
    if (step->curve || step->alpha_weighted)
        return 0;
    size_t count = 0;
    for (Shape shape = step->source.shape; count < most && halves_by_blocks(shape, step->filter);
         shape = halved(shape))
        count++;
    return count;
}

// The source pixels under target pixel j along one axis; they start at 2j.
typedef struct {
    size_t count;
    uint64_t first, middle, last, total; // weights
} Span;

// An odd side 2n + 1 goes to n. In nths of a source pixel, j covers n - j, n and j + 1.
SHARED_INLINE Span span_at(size_t side, size_t j, Filter filter) {
    Span single = {1, 1, 0, 0, 1}, pair = {2, 1, 1, 0, 2};
    Span triple = {3, side / 2 - j, side / 2, j + 1, side};
    return side == 1 ? single : filter == FILTER_AREA && side % 2 == 1 ? triple : pair;
}

SHARED_INLINE uint64_t span_weight(Span span, size_t tap) {
    return tap == 0 ? span.first : tap == 1 ? span.middle : span.last;
}

// One channel of the source pixels under a target pixel.
typedef struct {
    SampleType type;
    const uint8_t *corner;
    size_t pitch, channels, channel;
    Span across, down;
    Curve curve;
    bool alpha_weighted;
} Footprint;

#define FOR_EACH_TAP(under, x, y)                                                                  \
    for (size_t y = 0; y < (under)->down.count; y++)                                               \
        for (size_t x = 0; x < (under)->across.count; x++)

SHARED_INLINE const uint8_t *tap_pixel(const Footprint *under, size_t x, size_t y) {
    return under->corner + y * under->pitch + x * under->channels * sample_bytes(under->type);
}

SHARED_INLINE uint64_t tap_area(const Footprint *under, size_t x, size_t y) {
    return span_weight(under->across, x) * span_weight(under->down, y);
}

// A negative alpha, or NaN, counts as clear.
SHARED_INLINE uint64_t integer_opacity(const Footprint *under, size_t x, size_t y) {
    if (!under->alpha_weighted)
        return 1;
    uint64_t rank = load_rank(under->type, tap_pixel(under, x, y), under->channels - 1);
    return rank > sign_bit(under->type) ? rank - sign_bit(under->type) : 0;
}

SHARED_INLINE double float_opacity(const Footprint *under, size_t x, size_t y) {
    if (!under->alpha_weighted)
        return 1;
    double alpha = load_float(under->type, tap_pixel(under, x, y), under->channels - 1);
    return alpha > 0 ? alpha : 0;
}

SHARED_INLINE bool is_all_clear(const Footprint *under) {
    FOR_EACH_TAP(under, x, y) {
        if (sample_is_float(under->type) ? float_opacity(under, x, y) > 0
                                         : integer_opacity(under, x, y) > 0)
            return false;
    }
    return true;
}

SHARED_INLINE uint64_t tap_value(const Footprint *under, size_t x, size_t y) {
    uint64_t rank = load_rank(under->type, tap_pixel(under, x, y), under->channel);
    return under->curve ? under->curve[rank] : rank;
}

SHARED_INLINE bool sums_fit_64_bits(const Footprint *under) {
    size_t sample_bits = 8 * sample_bytes(under->type);
    size_t bits = sample_bits + (under->curve ? (size_t)LIGHT_BITS_ABOVE_CODE : 0) +
                  (under->alpha_weighted ? sample_bits : 0);
    return bits < 64 && (under->across.total * under->down.total) >> (64 - bits) == 0;
}

// Light is rounded down, since the limits between codes are whole; all else half up.
SHARED_INLINE uint64_t narrow_mean(const Footprint *under) {
    uint64_t sum = 0, total = 0;
    FOR_EACH_TAP(under, x, y) {
        uint64_t weight = tap_area(under, x, y) * integer_opacity(under, x, y);
        sum += weight * tap_value(under, x, y);
        total += weight;
    }
    return (sum + (under->curve ? 0 : total / 2)) / total;
}

// The same by long division in 16-bit digits, since area, alpha and value can take 175 bits.
// A step holds under 2^17 times the total weight, which allows images of 2^47 pixels.
SHARED_INLINE uint64_t wide_mean(const Footprint *under) {
    __uint128_t rest = 0, total = 0;
    uint64_t mean = 0;
    for (int shift = sample_bytes(under->type) == 8 ? 48 : 16; shift >= 0; shift -= 16) {
        rest <<= 16;
        total = 0;
        FOR_EACH_TAP(under, x, y) {
            __uint128_t weight = (__uint128_t)tap_area(under, x, y) * integer_opacity(under, x, y);
            rest += weight * (tap_value(under, x, y) >> shift & 0xffff);
            total += weight;
        }
        uint64_t digit = (uint64_t)(rest / total);
        mean = (mean << 16) + digit;
        rest -= digit * total;
    }
    return mean + (!under->curve && 2 * rest >= total);
}

// In f64 and in reading order. What lies under a clear pixel, even NaN, has no effect.
SHARED_INLINE double float_mean(const Footprint *under) {
    double sum = 0, total = 0;
    FOR_EACH_TAP(under, x, y) {
        double weight = (double)tap_area(under, x, y) * float_opacity(under, x, y);
        if (weight > 0)
            sum += weight * load_float(under->type, tap_pixel(under, x, y), under->channel);
        total += weight;
    }
    return sum / total;
}

SHARED_INLINE void blend_sample(const Footprint *under, uint8_t *pixel) {
    SampleType type = under->type;
    if (!sample_is_float(type)) {
        uint64_t mean = sums_fit_64_bits(under) ? narrow_mean(under) : wide_mean(under);
        store_rank(type, pixel, under->channel,
                   under->curve ? code_of_light(under->curve, type, (uint32_t)mean) : mean);
    } else if (under->across.count == 2 && under->down.count == 2 && !under->alpha_weighted) {
        Block block = block_at(under->corner, under->pitch, under->channels * sample_bytes(type));
        box_sample(type, block, pixel, under->channel);
    } else if (type == SAMPLE_F32) {
        ((float *)pixel)[under->channel] = (float)float_mean(under);
    } else {
        ((double *)pixel)[under->channel] = float_mean(under);
    }
}

SHARED_INLINE void blend_pixel(SampleType type, const Halving *step, size_t x, size_t y) {
    Shape shape = step->source.shape;
    size_t bytes = shape.channels * sample_bytes(type);
    Footprint under = {type,
                       image_row(&step->source, 2 * y) + 2 * x * bytes,
                       step->source.pitch,
                       shape.channels,
                       0,
                       span_at(shape.width, x, step->filter),
                       span_at(shape.height, y, step->filter),
                       type == SAMPLE_U8 || type == SAMPLE_U16 ? step->curve : NULL,
                       step->alpha_weighted};
    under.alpha_weighted = under.alpha_weighted && !is_all_clear(&under);
    for (; under.channel < shape.channels; under.channel++) {
        if (under.channel == colour_channels(shape)) {
            under.curve = NULL;
            under.alpha_weighted = false;
        }
        blend_sample(&under, image_row(&step->target, y) + x * bytes);
    }
}

// Vector and GPU kernels estimate means of u8 in f32, and work out exactly the few that lie too
// near a rounding limit to tell. No term is negative, so each rounding adds 2^-24 of relative error
// at most: 7 in the sum, 7 in the total weight, 3 in dividing and 1 in applying this bound.
#define ESTIMATE_ERROR (20.0f / (1 << 24))
// Added to each opacity in an estimate. It counts only where all are 0, and gives the plain mean.
#define LEAST_OPACITY 0x1p-100f

// The weights of a span must be exact in f32, and exact sums must fit in 64 bits.
SHARED_INLINE bool suits_byte_blending(Shape source) {
    return source.type == SAMPLE_U8 && min_size(source.width, source.height) > 1 &&
           max_size(source.width, source.height) < 1 << 24 &&
           source.width * source.height < (size_t)1 << 34;
}

// 1 over the sum of the areas under a target pixel.
SHARED_INLINE float reciprocal_area(const Halving *step) {
    return (float)(1 / (double)(span_at(step->source.shape.width, 0, step->filter).total *
                                span_at(step->source.shape.height, 0, step->filter).total));
}
