// This makes a pixel of a level for any Halving: with any number of channels, with alpha in any
// band, and with samples to skip. It is the specification for every faster kernel.
#pragma once

#include "kernels/pyramid_blend.h"

SHARED_INLINE bool tap_is_masked(const SourceWindow *window, size_t x, size_t y) {
    size_t mask = window->skipped->mask;
    return mask && load_bits(tap_pixel(window, x, y), mask, sample_bytes(window->type)) == 0;
}

SHARED_INLINE bool has_valid_band(const SourceWindow *window, const ChannelRoles *roles,
                                  const uint8_t *pixel) {
    for (size_t band = 0; band < bands_of(roles, window->channels); band++)
        if ((!roles->alpha || band != roles->alpha) &&
            !is_skipped(roles->skipped, window->type, pixel, band))
            return true;
    return false;
}

// Returns the first valid pixel for FILTER_NEAREST, or the first of the commonest for FILTER_MODE.
// A pixel counts as valid if any band but alpha is. If none is valid, an unmasked one is preferred.
SHARED_INLINE const uint8_t *choose_pixel(const SourceWindow *window, const Halving *step) {
    const uint8_t *chosen = window->corner;
    size_t max_score = 0;
    FOR_EACH_TAP(window, x, y) {
        const uint8_t *pixel = tap_pixel(window, x, y);
        size_t score = !tap_is_masked(window, x, y);
        if (has_valid_band(window, &step->roles, pixel)) {
            score++;
            FOR_EACH_TAP(window, other_x, other_y) {
                score +=
                    step->filter == FILTER_MODE && same_pixel(window->type, window->channels, pixel,
                                                              tap_pixel(window, other_x, other_y));
            }
        }
        chosen = score > max_score ? pixel : chosen;
        max_score = max_size(max_score, score);
    }
    return chosen;
}

// Returns the pixel with the least or the greatest valid sample. There must be one.
SHARED_INLINE const uint8_t *extreme_pixel(const SourceWindow *window, Filter filter) {
    const uint8_t *chosen = NULL;
    FOR_EACH_TAP(window, x, y) {
        const uint8_t *pixel = tap_pixel(window, x, y);
        if (!tap_is_skipped(window, x, y))
            chosen =
                chosen ? more_extreme(window->type, filter, chosen, pixel, window->channel) : pixel;
    }
    return chosen;
}

SHARED_INLINE void halve_band(SourceWindow window, const Halving *step, uint8_t *pixel) {
    const SkippedSample *skipped = &step->roles.skipped;
    SampleType type = window.type;
    size_t band = window.channel, bytes = sample_bytes(type), left_out = 0;
    FOR_EACH_TAP(&window, x, y) {
        left_out += tap_is_skipped(&window, x, y);
    }
    uint64_t bits = load_bits(window.corner, band, bytes);
    if (left_out == window.across.count * window.down.count) {
        // A masked corner may hold any value, and the new pixel need not be masked.
        if (skipped->has_value && !is_nodata(*skipped, type, bits))
            bits = skipped->bits;
    } else if (!filter_averages(step->filter)) {
        bits = load_bits(extreme_pixel(&window, step->filter), band, bytes);
    } else {
        window.skipped = left_out ? skipped : NULL;
        window.curve = band < step->roles.colours ? window.curve : NULL;
        window.alpha_weighted =
            window.alpha_weighted && band != window.alpha && !is_all_clear(&window);
        blend_sample(&window, pixel);
        bits = away_from_nodata(*skipped, type, load_bits(pixel, band, bytes));
    }
    store_bits(pixel, band, bytes, bits);
}

SHARED_INLINE void halve_pixel(SampleType type, const Halving *step, size_t x, size_t y) {
    SourceWindow window = window_at(type, step, x, y);
    window.skipped = &step->roles.skipped;
    size_t bytes = sample_bytes(type), bands = bands_of(&step->roles, window.channels);
    uint8_t *pixel = image_row(&step->target, y) + x * window.channels * bytes;
    if (step->filter == FILTER_NEAREST || step->filter == FILTER_MODE) {
        const uint8_t *chosen = choose_pixel(&window, step);
        for (size_t band = 0; band < bands; band++)
            store_bits(pixel, band, bytes, load_bits(chosen, band, bytes));
    } else {
        for (; window.channel < bands; window.channel++)
            halve_band(window, step, pixel);
    }
    if (!window.skipped->mask)
        return;
    bool is_valid = false;
    FOR_EACH_TAP(&window, across, down) {
        is_valid |= !tap_is_masked(&window, across, down);
    }
    store_bits(pixel, window.skipped->mask, bytes, is_valid ? full_range_bits(type) : 0);
}
