// An Image is a view of interleaved pixels. It owns no memory, but records which kind of memory it
// points to.
#pragma once

#include "image/sample.h"

enum {
    MAX_BANDS = 1024,
    MAX_CHANNELS =
        4, // Most kernels take no more than this. Wider images go through them in planes.
    MAX_PIXEL_BYTES = MAX_CHANNELS * 8,
};

typedef enum {
    MEMORY_PAGEABLE,
    MEMORY_PINNED,
    MEMORY_DEVICE,
} MemoryKind;

typedef struct {
    size_t width, height;
    size_t channels; // A frame's Roles say what they mean.
    SampleType type;
} Shape;

// `data` and `pitch` are multiples of the sample size. Bytes between rows do not belong to the
// view.
typedef struct {
    Shape shape;
    uint8_t *data;
    size_t pitch;
    MemoryKind memory;
} Image;

// An Orientation is a flip or turn to apply to an image. Its value is one less than the EXIF
// orientation that calls for it.
typedef enum {
    ORIENT_KEEP,
    ORIENT_FLIP_H,
    ORIENT_ROT180,
    ORIENT_FLIP_V,
    ORIENT_TRANSPOSE,
    ORIENT_ROT90,
    ORIENT_TRANSVERSE,
    ORIENT_ROT270,
} Orientation;

SHARED_INLINE size_t pixel_bytes(Shape shape) {
    return shape.channels * sample_bytes(shape.type);
}

SHARED_INLINE size_t row_samples(Shape shape) {
    return shape.width * shape.channels;
}

SHARED_INLINE size_t row_bytes(Shape shape) {
    return shape.width * pixel_bytes(shape);
}

SHARED_INLINE size_t packed_bytes(Shape shape) {
    return row_bytes(shape) * shape.height;
}

// If an image has colour, it is in the first three channels, and otherwise in the first.
SHARED_INLINE size_t colour_channels(Shape shape) {
    return shape.channels < 3 ? 1 : 3;
}

SHARED_INLINE bool has_extra_channel(Shape shape) {
    return shape.channels > colour_channels(shape);
}

SHARED_INLINE bool same_shape(Shape a, Shape b) {
    return a.width == b.width && a.height == b.height && a.channels == b.channels &&
           a.type == b.type;
}

SHARED_INLINE Shape resized(Shape shape, size_t width, size_t height) {
    shape.width = width;
    shape.height = height;
    return shape;
}

SHARED_INLINE Shape oriented(Shape shape, Orientation orientation) {
    return orientation >= ORIENT_TRANSPOSE ? resized(shape, shape.height, shape.width) : shape;
}

// Returns the pitch for a new image. Rows are aligned to 16 bytes for vector access, or to a GPU
// cache line where that wastes little. Rows shorter than a vector are padded only to a power of
// two.
SHARED_INLINE size_t natural_pitch(Shape shape) {
    size_t bytes = row_bytes(shape);
    return round_up(bytes, bytes <= 2     ? 1
                           : bytes <= 4   ? 4
                           : bytes <= 8   ? 8
                           : bytes < 1024 ? 16
                                          : 128);
}

SHARED_INLINE uint8_t *image_row(const Image *image, size_t y) {
    return image->data + y * image->pitch;
}

SHARED_INLINE Image image_window(const Image *image, size_t x, size_t y, size_t width,
                                 size_t height) {
    Image window = *image;
    window.data = image_row(image, y) + x * pixel_bytes(image->shape);
    window.shape = resized(image->shape, width, height);
    return window;
}

SHARED_INLINE bool image_is_aligned(const Image *image, size_t alignment) {
    return ((uintptr_t)image->data | image->pitch) % alignment == 0;
}
