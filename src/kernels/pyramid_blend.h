// Weighted means for a pyramid: by area, by alpha and in linear light. C and CUDA share this code.
// Integer results are exact, so a kernel may add in any order.
#pragma once

#include "kernels/nodata.h"
#include "kernels/pyramid_block.h"
#include "kernels/srgb.h"

// A Halving makes one level from the one before.
typedef struct {
    Image source, target;
    Filter filter;
    Curve curve; // in the executor's memory; NULL if samples are linear
    bool alpha_weighted;
    ChannelRoles roles;
} Halving;

SHARED_INLINE Halving halving_of(const Image *levels, Reduction reduction, Curve curve,
                                 const ChannelRoles *roles) {
    bool averages = filter_averages(reduction.filter);
    Halving step = {levels[0],
                    levels[1],
                    reduction.filter,
                    averages ? curve : NULL,
                    averages && reduction.alpha_weighted && roles->alpha,
                    *roles};
    return step;
}

// Returns whether all samples count, and count alike.
SHARED_INLINE bool is_plain_halving(const Halving *step) {
    return !step->curve && !step->alpha_weighted && !may_skip_samples(&step->roles);
}

// Returns whether the image is treated as grey or RGB, perhaps with alpha, as blend_pixel needs.
SHARED_INLINE bool is_picture_halving(const Halving *step) {
    Shape shape = step->source.shape;
    return shape.channels <= MAX_CHANNELS && !may_skip_samples(&step->roles) &&
           (!step->curve || step->roles.colours == colour_channels(shape)) &&
           (!step->alpha_weighted || has_usual_alpha(&step->roles, shape.channels));
}

// Returns whether the step would be plain but for a no-data value that NarrowNoData can describe.
SHARED_INLINE bool skips_narrow_nodata(const Halving *step) {
    return !step->curve && !step->alpha_weighted && step->roles.skipped.has_value &&
           !step->roles.skipped.mask && has_narrow_nodata(step->source.shape.type);
}

// Returns whether the step is a mean that would be plain but for the last of two or four channels,
// which is either alpha or a mask.
SHARED_INLINE bool weighs_by_last_channel(const Halving *step) {
    size_t channels = step->source.shape.channels;
    return filter_averages(step->filter) && !step->curve && !step->roles.skipped.has_value &&
           (step->alpha_weighted
                ? has_usual_alpha(&step->roles, channels) && !step->roles.skipped.mask
                : step->roles.skipped.mask && (channels == 2 || channels == 4));
}

// Returns whether each target pixel comes from a block of 2x2 alone.
SHARED_INLINE bool halves_by_blocks(Shape source, Filter filter) {
    return filter != FILTER_AREA || (source.width | source.height) % 2 == 0;
}

// Returns how many of the next levels, up to `most`, come from blocks of 2x2 alone.
SHARED_INLINE size_t count_block_levels(const Halving *step, size_t most) {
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
} AxisWeights;

// Returns the weights of target pixel j. When an odd side of 2n + 1 shrinks to n, pixel j covers
// three source pixels, by n - j, n and j + 1 nths of a pixel.
SHARED_INLINE AxisWeights weights_at(size_t side, size_t j, Filter filter) {
    AxisWeights single = {1, 1, 0, 0, 1}, pair = {2, 1, 1, 0, 2};
    AxisWeights triple = {3, side / 2 - j, side / 2, j + 1, side};
    return side == 1 ? single : filter == FILTER_AREA && side % 2 == 1 ? triple : pair;
}

SHARED_INLINE uint64_t tap_weight(AxisWeights weights, size_t tap) {
    return tap == 0 ? weights.first : tap == 1 ? weights.middle : weights.last;
}

// One channel of the source pixels under a target pixel.
typedef struct {
    SampleType type;
    const uint8_t *corner;
    size_t pitch, channels, channel;
    AxisWeights across, down;
    Curve curve;
    bool alpha_weighted;
    size_t alpha;
    const SkippedSample *skipped; // may be NULL
} SourceWindow;

#define FOR_EACH_TAP(window, x, y)                                                                 \
    for (size_t y = 0; y < (window)->down.count; y++)                                              \
        for (size_t x = 0; x < (window)->across.count; x++)

SHARED_INLINE const uint8_t *tap_pixel(const SourceWindow *window, size_t x, size_t y) {
    return window->corner + y * window->pitch + x * window->channels * sample_bytes(window->type);
}

SHARED_INLINE uint64_t tap_area(const SourceWindow *window, size_t x, size_t y) {
    return tap_weight(window->across, x) * tap_weight(window->down, y);
}

SHARED_INLINE bool tap_is_skipped(const SourceWindow *window, size_t x, size_t y) {
    return window->skipped &&
           is_skipped(*window->skipped, window->type, tap_pixel(window, x, y), window->channel);
}

// Returns a tap's opacity. A negative or NaN alpha counts as transparent.
SHARED_INLINE uint64_t integer_opacity(const SourceWindow *window, size_t x, size_t y) {
    if (tap_is_skipped(window, x, y))
        return 0;
    if (!window->alpha_weighted)
        return 1;
    uint64_t rank = load_rank(window->type, tap_pixel(window, x, y), window->alpha);
    return rank > sign_bit(window->type) ? rank - sign_bit(window->type) : 0;
}

SHARED_INLINE double float_opacity(const SourceWindow *window, size_t x, size_t y) {
    if (tap_is_skipped(window, x, y))
        return 0;
    if (!window->alpha_weighted)
        return 1;
    double alpha = load_float(window->type, tap_pixel(window, x, y), window->alpha);
    return alpha > 0 ? alpha : 0;
}

SHARED_INLINE bool is_all_clear(const SourceWindow *window) {
    FOR_EACH_TAP(window, x, y) {
        if (sample_is_float(window->type) ? float_opacity(window, x, y) > 0
                                          : integer_opacity(window, x, y) > 0)
            return false;
    }
    return true;
}

SHARED_INLINE uint64_t tap_value(const SourceWindow *window, size_t x, size_t y) {
    uint64_t rank = load_rank(window->type, tap_pixel(window, x, y), window->channel);
    return window->curve ? window->curve[rank] : rank;
}

SHARED_INLINE bool sums_fit_64_bits(const SourceWindow *window) {
    size_t sample_bits = 8 * sample_bytes(window->type);
    size_t bits = sample_bits + (window->curve ? (size_t)LIGHT_BITS_ABOVE_CODE : 0) +
                  (window->alpha_weighted ? sample_bits : 0);
    return bits < 64 && (window->across.total * window->down.total) >> (64 - bits) == 0;
}

// Returns the mean when the sums fit in 64 bits. Linear light is rounded down, since it is then
// compared with integer limits. Other values are rounded half up.
SHARED_INLINE uint64_t narrow_mean(const SourceWindow *window) {
    uint64_t sum = 0, total = 0;
    FOR_EACH_TAP(window, x, y) {
        uint64_t weight = tap_area(window, x, y) * integer_opacity(window, x, y);
        sum += weight * tap_value(window, x, y);
        total += weight;
    }
    return (sum + (window->curve ? 0 : total / 2)) / total;
}

// Returns the same mean by long division in 16-bit digits, since the product of area, alpha and
// value can need 175 bits. Each step holds less than 2^17 times the total weight, which allows
// images of 2^47 pixels.
SHARED_INLINE uint64_t wide_mean(const SourceWindow *window) {
    __uint128_t rest = 0, total = 0;
    uint64_t mean = 0;
    for (int shift = sample_bytes(window->type) == 8 ? 48 : 16; shift >= 0; shift -= 16) {
        rest <<= 16;
        total = 0;
        FOR_EACH_TAP(window, x, y) {
            __uint128_t weight =
                (__uint128_t)tap_area(window, x, y) * integer_opacity(window, x, y);
            rest += weight * (tap_value(window, x, y) >> shift & 0xffff);
            total += weight;
        }
        uint64_t digit = (uint64_t)(rest / total);
        mean = (mean << 16) + digit;
        rest -= digit * total;
    }
    return mean + (!window->curve && 2 * rest >= total);
}

// Sums in f64 and in reading order. The colour of a transparent pixel has no effect, even if it is
// NaN.
SHARED_INLINE double float_mean(const SourceWindow *window) {
    double sum = 0, total = 0;
    FOR_EACH_TAP(window, x, y) {
        double weight = (double)tap_area(window, x, y) * float_opacity(window, x, y);
        if (weight > 0)
            sum += weight * load_float(window->type, tap_pixel(window, x, y), window->channel);
        total += weight;
    }
    return sum / total;
}

SHARED_INLINE void blend_sample(const SourceWindow *window, uint8_t *pixel) {
    SampleType type = window->type;
    if (!sample_is_float(type)) {
        uint64_t mean = sums_fit_64_bits(window) ? narrow_mean(window) : wide_mean(window);
        store_rank(type, pixel, window->channel,
                   window->curve ? code_of_light(window->curve, type, (uint32_t)mean) : mean);
    } else if (window->across.count == 2 && window->down.count == 2 && !window->alpha_weighted &&
               !window->skipped) {
        PixelBlock block =
            block_at(window->corner, window->pitch, window->channels * sample_bytes(type));
        box_sample(type, block, pixel, window->channel);
    } else if (type == SAMPLE_F32) {
        store_bits(pixel, window->channel, sizeof(float), bits_of_f32((float)float_mean(window)));
    } else {
        store_bits(pixel, window->channel, sizeof(double), bits_of_f64(float_mean(window)));
    }
}

SHARED_INLINE SourceWindow window_at(SampleType type, const Halving *step, size_t x, size_t y) {
    Shape shape = step->source.shape;
    size_t bytes = shape.channels * sample_bytes(type);
    SourceWindow window = {type,
                           image_row(&step->source, 2 * y) + 2 * x * bytes,
                           step->source.pitch,
                           shape.channels,
                           0,
                           weights_at(shape.width, x, step->filter),
                           weights_at(shape.height, y, step->filter),
                           type == SAMPLE_U8 || type == SAMPLE_U16 ? step->curve : NULL,
                           step->alpha_weighted,
                           step->roles.alpha,
                           NULL};
    return window;
}

// The step must pass is_picture_halving.
SHARED_INLINE void blend_pixel(SampleType type, const Halving *step, size_t x, size_t y) {
    Shape shape = step->source.shape;
    size_t bytes = shape.channels * sample_bytes(type);
    SourceWindow window = window_at(type, step, x, y);
    window.alpha_weighted = window.alpha_weighted && !is_all_clear(&window);
    for (; window.channel < shape.channels; window.channel++) {
        if (window.channel == colour_channels(shape)) {
            window.curve = NULL;
            window.alpha_weighted = false;
        }
        blend_sample(&window, image_row(&step->target, y) + x * bytes);
    }
}

// Vector and GPU kernels estimate means of u8 in f32, and work out exactly the few that lie too
// near a rounding limit to tell. No term is negative, so each rounding adds 2^-24 of relative error
// at most: 7 in the sum, 7 in the total weight, 3 in dividing and 1 in applying this bound.
#define ESTIMATE_ERROR (20.0f / (1 << 24))
// This is added to each opacity in an estimate. It matters only where all opacities are 0, and
// there it gives the unweighted mean.
#define MIN_OPACITY 0x1p-100f

// The weights along an axis must be exact in f32, and exact sums must fit in 64 bits.
SHARED_INLINE bool suits_byte_blending(Shape source) {
    return source.type == SAMPLE_U8 && min_size(source.width, source.height) > 1 &&
           max_size(source.width, source.height) < 1 << 24 &&
           source.width * source.height < (size_t)1 << 34;
}

// Returns 1 over the sum of the areas under a target pixel.
SHARED_INLINE float reciprocal_area(const Halving *step) {
    return (float)(1 / (double)(weights_at(step->source.shape.width, 0, step->filter).total *
                                weights_at(step->source.shape.height, 0, step->filter).total));
}
