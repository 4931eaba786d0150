// Pillow's weights for one side of an image.
#pragma once

#include "kernels/resize.h"

typedef enum {
    RESIZE_BY_LANCZOS,
    RESIZE_BY_BICUBIC,
    RESIZE_BY_BILINEAR,
    RESIZE_BY_BOX,
    RESIZE_BY_NEAREST,
} ResizeFilter;

typedef struct {
    size_t inputs, outputs; // below 2^31
    ResizeFilter filter;
    ResizeArithmetic arithmetic;
} ResizeAxis;

// A table holds the Taps of each output pixel, and then, from `weights_offset` on, their weights.
// For RESIZE_VALID, the array ResizePass.nearest lies between the two, at `nearest_offset`.
typedef struct {
    size_t stride, nearest_offset, weights_offset, bytes;
} WeightLayout;

WeightLayout weight_layout_of(ResizeAxis axis);

// Keeps the tables that were made last, for any thread.
typedef struct WeightCache WeightCache;

// Returns NULL if memory is short.
WeightCache *weight_cache_create(Report *report);
void weight_cache_destroy(WeightCache *cache);

// `cache` may be NULL.
void make_weights(WeightCache *cache, ResizeAxis axis, WeightLayout layout, void *table);
