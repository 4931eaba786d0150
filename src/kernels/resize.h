// Resizing is a pass along the rows and one along the columns. Each gives a sample as a weighted
// sum of its neighbours.
#pragma once

#include "kernels/channel_roles.h"
#include "kernels/srgb.h"
#include "kernels/table.h"

typedef enum {
    // This is Pillow's arithmetic, from u8 to u8 with int32_t weights.
    RESIZE_FIXED,
    // The pass along the rows turns any type into f64, and the pass along the columns turns it
    // back. The weights are f64.
    RESIZE_FLOAT,
    // This copies the first neighbour, and uses no weights.
    RESIZE_NEAREST,
    // This is RESIZE_FLOAT for an image with samples to skip. Each sample between the passes is a
    // ValidSums.
    RESIZE_VALID,
} ResizeArithmetic;

enum {
    RESIZE_WEIGHT_BITS = 22,
    RESIZE_HALF = 1 << (RESIZE_WEIGHT_BITS - 1),
    RESIZE_TAP_GROUP = 4,
};

SHARED_INLINE size_t resize_weight_bytes(ResizeArithmetic arithmetic) {
    return arithmetic == RESIZE_FIXED     ? sizeof(int32_t)
           : arithmetic == RESIZE_NEAREST ? 0
                                          : sizeof(double);
}

// The range of input pixels that one output pixel sums.
typedef struct {
    uint32_t first, count;
} Taps;

// This is what RESIZE_VALID knows about one sample's taps.
typedef struct {
    double sum, weight;     // These two cover the valid taps. Each weight is multiplied by alpha.
    double least, greatest; // This is the range of the valid taps.
    double nearest;         // This is the value of the nearest tap.
    uint32_t has_gaps, nearest_is_valid;
} ValidSums;

// All of the arrays are in the executor's memory.
typedef struct {
    Image source, target;
    ResizeArithmetic arithmetic;
    // There is one entry for each column of the target, or for each row in the pass down.
    const Taps *taps;
    // Each entry of `taps` has `stride` weights, and those past its count are zero.
    const void *weights;
    size_t stride; // a multiple of RESIZE_TAP_GROUP
    // For RESIZE_VALID, this says which of each entry's taps is the nearest, counting from 0.
    const uint32_t *nearest;
    // This is the row number that `taps` uses for the source's first row.
    size_t top;
    // The pass across multiplies the other bands by alpha, and the pass down divides them by it.
    bool weighs_alpha;
    // RESIZE_FIXED ignores this, and takes the last channel for alpha.
    ChannelRoles roles;
    // If this is not NULL, the arithmetics in f64 use it to work in linear light.
    Curve curve;
    // The arithmetics in f64 clamp their results to this maximum.
    double greatest;
} ResizePass;

// Both take any number of channels, but RESIZE_FIXED is slow across more than MAX_CHANNELS.
typedef struct {
    void (*across)(Executor *exec, const ResizePass *pass);
    void (*down)(Executor *exec, const ResizePass *pass);
} ResizeKernels;

DECLARE_KERNELS(ResizeKernels, resize);

// Returns colour * alpha / 255, rounded.
SHARED_INLINE unsigned premultiplied(unsigned colour, unsigned alpha) {
    unsigned product = colour * alpha + 128;
    return ((product >> 8) + product) >> 8;
}

SHARED_INLINE unsigned unpremultiplied(unsigned colour, unsigned alpha) {
    return alpha == 0 ? colour : colour >= alpha ? UINT8_MAX : UINT8_MAX * colour / alpha;
}

// Rounds and clamps a fixed-point sum to a byte. The sum must have started at RESIZE_HALF.
SHARED_INLINE unsigned byte_of_sum(int32_t sum) {
    return sum < 0                                 ? 0
           : sum >> RESIZE_WEIGHT_BITS > UINT8_MAX ? UINT8_MAX
                                                   : (unsigned)sum >> RESIZE_WEIGHT_BITS;
}

// The work for one target pixel. `source` is its first neighbour, and `step` is the distance in
// bytes to the next.
typedef struct {
    const uint8_t *source;
    size_t step, count, first_weight, entry;
    uint8_t *target;
} ResizePixel;

SHARED_INLINE ResizePixel resize_pixel_at(const ResizePass *pass, bool is_down, size_t x,
                                          size_t y) {
    size_t index = is_down ? y : x, bytes = pixel_bytes(pass->source.shape);
    Taps taps = pass->taps[index];
    ResizePixel pixel = {is_down ? image_row(&pass->source, taps.first - pass->top) + x * bytes
                                 : image_row(&pass->source, y) + taps.first * bytes,
                         is_down ? pass->source.pitch : bytes,
                         taps.count,
                         index * pass->stride,
                         index,
                         image_row(&pass->target, y) + x * pixel_bytes(pass->target.shape)};
    return pixel;
}

SHARED_INLINE void resize_fixed(const ResizePass *pass, bool is_down, ResizePixel pixel) {
    const int32_t *weights = (const int32_t *)pass->weights + pixel.first_weight;
    size_t last = pass->source.shape.channels - 1;
    for (size_t c = last + 1; c-- > 0;) { // alpha first
        bool is_weighed = pass->weighs_alpha && c < last;
        int32_t sum = RESIZE_HALF;
        for (size_t i = 0; i < pixel.count; i++) {
            const uint8_t *near = pixel.source + i * pixel.step;
            sum += weights[i] *
                   (int32_t)(is_weighed && !is_down ? premultiplied(near[c], near[last]) : near[c]);
        }
        unsigned byte = byte_of_sum(sum);
        pixel.target[c] =
            (uint8_t)(is_weighed && is_down ? unpremultiplied(byte, pixel.target[last]) : byte);
    }
}

// `type` is the sample type of the source.
SHARED_INLINE void resize_float_across(const ResizePass *pass, SampleType type, ResizePixel pixel) {
    const double *weights = (const double *)pass->weights + pixel.first_weight;
    Shape shape = pass->source.shape;
    for (size_t c = 0; c < shape.channels; c++) {
        bool is_colour = c < pass->roles.colours,
             is_weighed = pass->weighs_alpha && c != pass->roles.alpha;
        double sum = 0;
        for (size_t i = 0; i < pixel.count; i++) {
            const uint8_t *near = pixel.source + i * pixel.step;
            uint64_t bits = load_bits(near, c, sample_bytes(type));
            double value = pass->curve && is_colour ? pass->curve[bits] : value_of_bits(type, bits);
            if (is_weighed)
                value *=
                    value_of_bits(type, load_bits(near, pass->roles.alpha, sample_bytes(type)));
            sum += weights[i] * value;
        }
        ((double *)pixel.target)[c] = sum;
    }
}

// Turns a mean, which may be in linear light, into a sample's value.
SHARED_INLINE double value_of_mean(const ResizePass *pass, SampleType type, size_t channel,
                                   double mean) {
    if (pass->curve && channel < pass->roles.colours)
        mean = code_of_light(
            pass->curve, type,
            (uint32_t)rint(fmin(fmax(mean, 0.0), (double)pass->curve[curve_codes(type) - 1])));
    return mean > pass->greatest ? pass->greatest : mean;
}

SHARED_INLINE double sum_down_column(const ResizePass *pass, ResizePixel pixel, size_t channel) {
    const double *weights = (const double *)pass->weights + pixel.first_weight;
    double sum = 0;
    for (size_t i = 0; i < pixel.count; i++)
        sum += weights[i] * ((const double *)(pixel.source + i * pixel.step))[channel];
    return sum;
}

// `type` is the sample type of the target.
SHARED_INLINE void resize_float_down(const ResizePass *pass, SampleType type, ResizePixel pixel) {
    double alpha = pass->weighs_alpha ? sum_down_column(pass, pixel, pass->roles.alpha) : 0;
    for (size_t c = 0; c < pass->source.shape.channels; c++) {
        bool is_alpha = pass->weighs_alpha && c == pass->roles.alpha;
        double sum = is_alpha ? alpha : sum_down_column(pass, pixel, c);
        if (pass->weighs_alpha && !is_alpha)
            sum = alpha > 0 ? sum / alpha : 0;
        uint64_t clamped = 0;
        store_bits(pixel.target, c, sample_bytes(type),
                   rounded_bits(type, value_of_mean(pass, type, c, sum), &clamped));
    }
}

// `type` is that of the image, not of the sums between the passes. RESIZE_VALID has
// resize_valid_pixel instead.
SHARED_INLINE void resize_pixel(const ResizePass *pass, SampleType type, bool is_down, size_t x,
                                size_t y) {
    ResizePixel pixel = resize_pixel_at(pass, is_down, x, y);
    if (pass->arithmetic == RESIZE_FIXED)
        resize_fixed(pass, is_down, pixel);
    else if (pass->arithmetic == RESIZE_NEAREST)
        for (size_t c = 0, bytes = sample_bytes(type); c < pass->source.shape.channels; c++)
            store_bits(pixel.target, c, bytes, load_bits(pixel.source, c, bytes));
    else if (is_down)
        resize_float_down(pass, type, pixel);
    else
        resize_float_across(pass, type, pixel);
}
