// Flattening composites an image with alpha over a background colour.
#pragma once

#include "image/sample_bits.h"
#include "kernels/table.h"

typedef struct {
    Image source, target; // the target has no alpha
    PixelValue background;
} Flattening;

typedef struct {
    void (*flatten)(Executor *exec, const Flattening *job);
} FlattenKernels;

DECLARE_KERNELS(FlattenKernels, flatten);

SHARED_INLINE void flatten_pixel(const Flattening *job, size_t x, size_t y) {
    Shape shape = job->source.shape;
    SampleType type = shape.type;
    size_t bytes = sample_bytes(type), colours = shape.channels - 1;
    const uint8_t *pixel = image_row(&job->source, y) + x * pixel_bytes(shape);
    double share = value_of_bits(type, load_bits(pixel, colours, bytes)) /
                   value_of_bits(type, full_range_bits(type));
    for (size_t c = 0; c < colours; c++) {
        uint64_t own = load_bits(pixel, c, bytes),
                 under = load_bits(job->background.bytes, c, bytes), clamped = 0;
        double mixed = value_of_bits(type, own) * share + value_of_bits(type, under) * (1 - share);
        store_bits(image_row(&job->target, y), x * colours + c, bytes,
                   share >= 1  ? own
                   : share > 0 ? rounded_bits(type, mixed, &clamped)
                               : under);
    }
}
