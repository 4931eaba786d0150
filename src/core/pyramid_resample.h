// Bilinear and trilinear sampling of pyramid levels, for C and CUDA.
#pragma once

#include "core/kernels/pyramid.h"
#include "core/sample_bits.h"

// j (from - 1) / (to - 1) as an exact fraction. Floats would step past the last pixel.
typedef struct {
    size_t whole, rest, divisor;
} Position;

SHARED_INLINE Position position_at(size_t j, size_t from, size_t to) {
    size_t divisor = max_size(to - 1, 1), product = j * (from - 1);
    Position position = {product / divisor, product % divisor, divisor};
    return position;
}

// The neighbour to mix with: itself where the position is whole, as the last one is.
SHARED_INLINE size_t position_next(Position position) {
    return position.whole + (position.rest != 0);
}

// Where a target pixel lies in one level.
typedef struct {
    Position x, y;
} Spot;

SHARED_INLINE Spot spot_at(const Image *level, const Image *target, size_t x, size_t y) {
    Spot spot = {position_at(x, level->shape.width, target->shape.width),
                 position_at(y, level->shape.height, target->shape.height)};
    return spot;
}

SHARED_INLINE double load_value(SampleType type, const uint8_t *row, size_t index) {
    return value_of_bits(type, load_bits(row, index, sample_bytes(type)));
}

// Flat areas stay flat. Floats do not go by their difference, which could overflow or turn an
// infinity into NaN; `mix` passes equal ends, and an end with all the weight, unchanged.
#define DEFINE_SAMPLING(Real)                                                                      \
    SHARED_INLINE Real fraction_##Real(Position position) {                                        \
        return (Real)position.rest / (Real)position.divisor;                                       \
    }                                                                                              \
    SHARED_INLINE Real mix_##Real(Real a, Real b, Real share_of_b) {                               \
        Real mixed = a * (1 - share_of_b) + b * share_of_b;                                        \
        return a == b || share_of_b == 0 ? a : mixed;                                              \
    }                                                                                              \
    SHARED_INLINE Real between_##Real(SampleType type, Real a, Real b, Real fraction) {            \
        return sample_is_float(type) ? mix_##Real(a, b, fraction) : a + (b - a) * fraction;        \
    }                                                                                              \
    SHARED_INLINE Real linear_##Real(SampleType type, const Image *level, size_t y, Position x,    \
                                     size_t channel) {                                             \
        const uint8_t *row = image_row(level, y);                                                  \
        size_t channels = level->shape.channels;                                                   \
        return between_##Real(type, (Real)load_value(type, row, x.whole * channels + channel),     \
                              (Real)load_value(type, row, position_next(x) * channels + channel),  \
                              fraction_##Real(x));                                                 \
    }                                                                                              \
    SHARED_INLINE Real bilinear_##Real(SampleType type, const Image *level, Spot spot,             \
                                       size_t channel) {                                           \
        return between_##Real(type, linear_##Real(type, level, spot.y.whole, spot.x, channel),     \
                              linear_##Real(type, level, position_next(spot.y), spot.x, channel),  \
                              fraction_##Real(spot.y));                                            \
    }                                                                                              \
    SHARED_INLINE Real trilinear_##Real(SampleType type, const Resampling *job, Spot upper,        \
                                        Spot lower, size_t channel) {                              \
        Real value = bilinear_##Real(type, &job->upper, upper, channel);                           \
        if (job->upper_share == 1)                                                                 \
            return value;                                                                          \
        return mix_##Real(bilinear_##Real(type, &job->lower, lower, channel), value,               \
                          (Real)job->upper_share);                                                 \
    }
DEFINE_SAMPLING(float)
DEFINE_SAMPLING(double)
#undef DEFINE_SAMPLING

SHARED_INLINE void resample_pixel(SampleType type, const Resampling *job, size_t x, size_t y) {
    Spot upper = spot_at(&job->upper, &job->target, x, y);
    Spot lower = job->upper_share == 1 ? upper : spot_at(&job->lower, &job->target, x, y);
    size_t channels = job->target.shape.channels;
    uint64_t clamped = 0;
    for (size_t channel = 0; channel < channels; channel++) {
        double value = sample_fits_f32(type) ? trilinear_float(type, job, upper, lower, channel)
                                             : trilinear_double(type, job, upper, lower, channel);
        store_bits(image_row(&job->target, y), x * channels + channel, sample_bytes(type),
                   rounded_bits(type, value, &clamped));
    }
}
