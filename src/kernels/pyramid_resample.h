// Bilinear and trilinear sampling of pyramid levels, for C and CUDA.
#pragma once

#include "image/sample_bits.h"
#include "kernels/pyramid.h"

// A SourcePosition holds j * (from - 1) / (to - 1) as an exact fraction. With floats, rounding
// could step past the last pixel.
typedef struct {
    size_t whole, rest, divisor;
} SourcePosition;

SHARED_INLINE SourcePosition position_at(size_t j, size_t from, size_t to) {
    size_t divisor = max_size(to - 1, 1), product = j * (from - 1);
    SourcePosition position = {product / divisor, product % divisor, divisor};
    return position;
}

// Returns the second pixel to mix. A position with no fraction uses the same pixel twice, so
// nothing is read past the edge.
SHARED_INLINE size_t position_next(SourcePosition position) {
    return position.whole + (position.rest != 0);
}

// Where a target pixel lies in one level.
typedef struct {
    SourcePosition x, y;
} SourcePoint;

SHARED_INLINE SourcePoint point_at(const Image *level, const Image *target, size_t x, size_t y) {
    SourcePoint point = {position_at(x, level->shape.width, target->shape.width),
                         position_at(y, level->shape.height, target->shape.height)};
    return point;
}

SHARED_INLINE double load_value(SampleType type, const uint8_t *row, size_t index) {
    return value_of_bits(type, load_bits(row, index, sample_bytes(type)));
}

// Integers use a + (b - a) t, which keeps flat areas flat. For floats b - a could overflow or turn
// an infinity into NaN, so `mix` weighs each end, and returns `a` if the ends are equal or t is 0.
#define DEFINE_SAMPLING(Real)                                                                      \
    SHARED_INLINE Real fraction_##Real(SourcePosition position) {                                  \
        return (Real)position.rest / (Real)position.divisor;                                       \
    }                                                                                              \
    SHARED_INLINE Real mix_##Real(Real a, Real b, Real share_of_b) {                               \
        Real mixed = a * (1 - share_of_b) + b * share_of_b;                                        \
        return a == b || share_of_b == 0 ? a : mixed;                                              \
    }                                                                                              \
    SHARED_INLINE Real between_##Real(SampleType type, Real a, Real b, Real fraction) {            \
        return sample_is_float(type) ? mix_##Real(a, b, fraction) : a + (b - a) * fraction;        \
    }                                                                                              \
    SHARED_INLINE Real linear_##Real(SampleType type, const Image *level, size_t y,                \
                                     SourcePosition x, size_t channel) {                           \
        const uint8_t *row = image_row(level, y);                                                  \
        size_t channels = level->shape.channels;                                                   \
        return between_##Real(type, (Real)load_value(type, row, x.whole * channels + channel),     \
                              (Real)load_value(type, row, position_next(x) * channels + channel),  \
                              fraction_##Real(x));                                                 \
    }                                                                                              \
    SHARED_INLINE Real bilinear_##Real(SampleType type, const Image *level, SourcePoint point,     \
                                       size_t channel) {                                           \
        return between_##Real(                                                                     \
            type, linear_##Real(type, level, point.y.whole, point.x, channel),                     \
            linear_##Real(type, level, position_next(point.y), point.x, channel),                  \
            fraction_##Real(point.y));                                                             \
    }                                                                                              \
    SHARED_INLINE Real trilinear_##Real(SampleType type, const Resampling *job, SourcePoint upper, \
                                        SourcePoint lower, size_t channel) {                       \
        Real value = bilinear_##Real(type, &job->upper, upper, channel);                           \
        if (job->upper_share == 1)                                                                 \
            return value;                                                                          \
        return mix_##Real(bilinear_##Real(type, &job->lower, lower, channel), value,               \
                          (Real)job->upper_share);                                                 \
    }
DEFINE_SAMPLING(float)
DEFINE_SAMPLING(double)
#undef DEFINE_SAMPLING

// Where target pixel (x, y) lies in both levels. Moving it costs no division.
typedef struct {
    SourcePoint upper, lower;
} LevelPoints;

SHARED_INLINE LevelPoints points_at(const Resampling *job, size_t x, size_t y) {
    SourcePoint upper = point_at(&job->upper, &job->target, x, y);
    LevelPoints points = {upper, job->upper_share == 1 ? upper
                                                       : point_at(&job->lower, &job->target, x, y)};
    return points;
}

// Moves a position on by one target pixel. `stride` is the position of j = 1.
SHARED_INLINE void advance_position(SourcePosition *position, SourcePosition stride) {
    bool carries = position->rest + stride.rest >= stride.divisor;
    position->whole += stride.whole + carries;
    position->rest += stride.rest - (carries ? stride.divisor : 0);
}

SHARED_INLINE void resample_pixel(SampleType type, const Resampling *job, LevelPoints at,
                                  uint8_t *pixel) {
    for (size_t channel = 0; channel < job->target.shape.channels; channel++) {
        uint64_t bits, clamped = 0;
        if (sample_fits_f32(type)) {
            float value = trilinear_float(type, job, at.upper, at.lower, channel);
            // The error in a mix of 16-bit samples is far too small to round it out of their range.
            bits = type == SAMPLE_F32 ? bits_of_f32(value) : (uint64_t)(int32_t)rintf(value);
        } else {
            double value = trilinear_double(type, job, at.upper, at.lower, channel);
            bits = rounded_bits(type, value, &clamped);
        }
        store_bits(pixel, channel, sample_bytes(type), bits);
    }
}

SHARED_INLINE size_t position_nearest(SourcePosition position) {
    return position.whole + (2 * position.rest >= position.divisor);
}

// The sums of one channel over the pixels around a point. `plain` weights each pixel by its share,
// and `weighted` by its opacity as well.
typedef struct {
    double plain, weighted, opacity;
} TapSums;

SHARED_INLINE void add_taps(const Resampling *job, const Image *level, SourcePoint point,
                            double share, size_t channel, TapSums *sums) {
    Shape shape = level->shape;
    bool is_colour = channel < colour_channels(shape);
    for (size_t tap = 0; tap < 4; tap++) {
        double across = fraction_double(point.x), down = fraction_double(point.y);
        double weight = share * (tap % 2 ? across : 1 - across) * (tap / 2 ? down : 1 - down);
        if (weight == 0)
            continue;
        const uint8_t *row = image_row(level, point.y.whole + tap / 2);
        size_t first = (point.x.whole + tap % 2) * shape.channels;
        double value = load_value(shape.type, row, first + channel);
        if (job->curve && is_colour)
            value = job->curve[(size_t)value];
        sums->plain += weight * value;
        double alpha = job->alpha_weighted && is_colour
                           ? load_value(shape.type, row, first + shape.channels - 1)
                           : 0;
        if (alpha > 0) {
            sums->weighted += weight * alpha * value;
            sums->opacity += weight * alpha;
        }
    }
}

// Resamples a pixel for a job that fails is_plain_resampling. As in the levels, transparent pixels
// count only where all are transparent.
SHARED_INLINE void resample_pixel_general(const Resampling *job, LevelPoints at, uint8_t *pixel) {
    Shape shape = job->target.shape;
    size_t bytes = sample_bytes(shape.type);
    for (size_t channel = 0; channel < shape.channels; channel++) {
        uint64_t bits, clamped = 0;
        if (job->takes_nearest) {
            bits = load_bits(image_row(&job->upper, position_nearest(at.upper.y)),
                             position_nearest(at.upper.x) * shape.channels + channel, bytes);
        } else {
            TapSums sums = {0, 0, 0};
            add_taps(job, &job->upper, at.upper, job->upper_share, channel, &sums);
            add_taps(job, &job->lower, at.lower, 1 - job->upper_share, channel, &sums);
            double mean = sums.opacity > 0 ? sums.weighted / sums.opacity : sums.plain;
            bits = job->curve && channel < colour_channels(shape)
                       ? code_of_light(job->curve, shape.type, (uint32_t)mean)
                       : rounded_bits(shape.type, mean, &clamped);
        }
        store_bits(pixel, channel, bytes, bits);
    }
}
