// These kernels work on images in which one value means "no measurement".
#pragma once

#include "kernels/pyramid_blend.h"

typedef struct {
    // Halves an image, leaving the skipped samples out of each block. `step->curve` is in host
    // memory.
    void (*halve)(Executor *exec, const Halving *step, SkippedSample skipped);
    void (*replace)(Executor *exec, const Image *image, SkippedSample skipped, uint64_t bits);
} NoDataKernels;

DECLARE_KERNELS(NoDataKernels, nodata);

// Returns the pixel that a label filter chooses among the block's samples that are not skipped,
// taken in reading order. Returns NULL if all are skipped.
SHARED_INLINE const uint8_t *choose_label(const SourceWindow *window, Filter filter) {
    const uint8_t *chosen = NULL;
    size_t max_alike = 0;
    FOR_EACH_TAP(window, x, y) {
        const uint8_t *pixel = tap_pixel(window, x, y);
        if (tap_is_skipped(window, x, y))
            continue;
        size_t alike = 1;
        FOR_EACH_TAP(window, other_x, other_y) {
            alike += filter == FILTER_MODE && same_pixel(window->type, window->channels, pixel,
                                                         tap_pixel(window, other_x, other_y));
        }
        if (chosen && (filter == FILTER_MIN || filter == FILTER_MAX))
            chosen = more_extreme(window->type, filter, chosen, pixel, window->channel);
        else if (alike > max_alike)
            chosen = pixel;
        max_alike = max_size(max_alike, alike);
    }
    return chosen;
}

SHARED_INLINE void halve_pixel_skipping(SampleType type, const Halving *step, SkippedSample skipped,
                                        size_t x, size_t y) {
    Shape shape = step->source.shape;
    size_t bytes = sample_bytes(type);
    uint8_t *pixel = image_row(&step->target, y) + x * shape.channels * bytes;
    for (size_t channel = 0; channel < shape.channels; channel++) {
        SourceWindow window = window_at(type, step, x, y);
        window.channel = channel;
        window.skipped = &skipped;
        size_t left_out = 0;
        FOR_EACH_TAP(&window, across, down) {
            left_out += tap_is_skipped(&window, across, down);
        }
        if (left_out == window.across.count * window.down.count) {
            store_bits(pixel, channel, bytes, load_bits(window.corner, channel, bytes));
        } else if (!filter_averages(step->filter)) {
            store_bits(pixel, channel, bytes,
                       load_bits(choose_label(&window, step->filter), channel, bytes));
        } else {
            bool is_colour = channel < colour_channels(shape);
            window.skipped = left_out ? &skipped : NULL;
            window.curve = is_colour ? window.curve : NULL;
            window.alpha_weighted = is_colour && window.alpha_weighted && !is_all_clear(&window);
            blend_sample(&window, pixel);
        }
    }
}

SHARED_INLINE void replace_sample(const Image *image, SkippedSample skipped, uint64_t bits,
                                  size_t index, size_t y) {
    if (is_skipped(skipped, image->shape.type, image_row(image, y), index))
        store_bits(image_row(image, y), index, sample_bytes(image->shape.type), bits);
}
