// This is the arithmetic RESIZE_VALID. A sample is invalid if the nearest input sample is, and is
// otherwise the weighted mean of the valid ones.
#pragma once

#include "kernels/resize.h"

SHARED_INLINE void widen_range(ValidSums *sums, double least, double greatest) {
    sums->least = least < sums->least ? least : sums->least;
    sums->greatest = greatest > sums->greatest ? greatest : sums->greatest;
}

// A caller that knows that there is no mask, alpha or curve passes true for `has_nodata_only`.
SHARED_INLINE ValidSums sum_valid_across(const ResizePass *pass, SampleType type,
                                         bool has_nodata_only, ResizePixel pixel, size_t channel) {
    const double *weights = (const double *)pass->weights + pixel.first_weight;
    SkippedSample skipped = pass->roles.skipped;
    if (has_nodata_only) {
        skipped.has_value = true;
        skipped.mask = 0;
    }
    bool is_weighed = !has_nodata_only && pass->weighs_alpha && channel != pass->roles.alpha;
    bool has_curve = !has_nodata_only && pass->curve && channel < pass->roles.colours;
    size_t bytes = sample_bytes(type);
    const uint8_t *nearest = pixel.source + pass->nearest[pixel.entry] * pixel.step;
    ValidSums sums = {0,
                      0,
                      HUGE_VAL,
                      -HUGE_VAL,
                      value_of_bits(type, load_bits(nearest, channel, bytes)),
                      false,
                      !is_skipped(skipped, type, nearest, channel)};
    for (size_t i = 0; i < pixel.count; i++) {
        const uint8_t *tap = pixel.source + i * pixel.step;
        double weight = weights[i];
        if (weight == 0)
            continue;
        if (is_skipped(skipped, type, tap, channel)) {
            sums.has_gaps = true;
            continue;
        }
        uint64_t bits = load_bits(tap, channel, bytes);
        double value = value_of_bits(type, bits);
        widen_range(&sums, value, value);
        if (is_weighed) {
            double alpha = value_of_bits(type, load_bits(tap, pass->roles.alpha, bytes));
            if (!(alpha > 0))
                continue;
            weight *= alpha;
        }
        sums.sum += weight * (has_curve ? pass->curve[bits] : value);
        sums.weight += weight;
    }
    return sums;
}

SHARED_INLINE const ValidSums *sums_at(ResizePixel pixel, size_t tap, size_t channel) {
    return (const ValidSums *)(pixel.source + tap * pixel.step) + channel;
}

// Returns the bits of one band of a target pixel.
SHARED_INLINE uint64_t valid_mean_down(const ResizePass *pass, SampleType type, ResizePixel pixel,
                                       size_t band) {
    const double *weights = (const double *)pass->weights + pixel.first_weight;
    SkippedSample skipped = pass->roles.skipped;
    const ValidSums *middle = sums_at(pixel, pass->nearest[pixel.entry], band);
    uint64_t clamped = 0, all_bits = UINT64_MAX >> (64 - 8 * sample_bytes(type));
    if (!middle->nearest_is_valid)
        return skipped.has_value ? skipped.bits : rounded_bits(type, middle->nearest, &clamped);
    ValidSums all = {0, 0, middle->nearest, middle->nearest, middle->nearest, false, true};
    for (size_t i = 0; i < pixel.count; i++) {
        const ValidSums *row = sums_at(pixel, i, band);
        if (weights[i] == 0)
            continue;
        all.sum += weights[i] * row->sum;
        all.weight += weights[i] * row->weight;
        all.has_gaps |= row->has_gaps;
        widen_range(&all, row->least, row->greatest);
    }
    // Far from any gap the weights sum to 1, and the result is that of RESIZE_FLOAT.
    bool is_scaled = all.has_gaps || (pass->weighs_alpha && band != pass->roles.alpha);
    double value = all.weight > 0
                       ? value_of_mean(pass, type, band, is_scaled ? all.sum / all.weight : all.sum)
                       : all.nearest;
    uint64_t bits = rounded_bits(type, value, &clamped) & all_bits;
    bool would_vanish = is_nodata(skipped, type, bits);
    if (!all.has_gaps && !would_vanish)
        return bits;
    // Negative weights can carry a mean far outside its taps once some of them are missing.
    value = value < all.least ? all.least : value > all.greatest ? all.greatest : value;
    if (would_vanish && value != value)
        value = all.nearest;
    return away_from_nodata(skipped, type, rounded_bits(type, value, &clamped) & all_bits);
}

// `type` is that of the image, not of the sums between the passes.
SHARED_INLINE void resize_valid_pixel(const ResizePass *pass, SampleType type, bool is_down,
                                      size_t x, size_t y) {
    ResizePixel pixel = resize_pixel_at(pass, is_down, x, y);
    size_t channels = (is_down ? pass->target : pass->source).shape.channels,
           mask = pass->roles.skipped.mask;
    for (size_t c = 0; c < channels; c++) {
        if (!is_down)
            ((ValidSums *)pixel.target)[c] = !mask && !pass->weighs_alpha && !pass->curve
                                                 ? sum_valid_across(pass, type, true, pixel, c)
                                                 : sum_valid_across(pass, type, false, pixel, c);
        else if (!mask || c != mask)
            store_bits(pixel.target, c, sample_bytes(type), valid_mean_down(pass, type, pixel, c));
        else
            store_bits(pixel.target, c, sample_bytes(type),
                       sums_at(pixel, pass->nearest[pixel.entry], c)->nearest_is_valid
                           ? full_range_bits(type)
                           : 0);
    }
}
