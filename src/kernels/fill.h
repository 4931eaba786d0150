#pragma once

#include "image/sample_bits.h"
#include "kernels/table.h"

// Which pixels of an image to change.
typedef struct {
    // This u8 image has the same size as the image to change, and a nonzero flag selects. With one
    // channel it selects whole pixels; with as many channels as that image, it selects single
    // samples.
    Image flags;
    bool inverted;
} Mask;

// `value` is in host memory and is read before the call returns. It travels as a kernel argument,
// so streams cannot disturb each other.
typedef struct {
    void (*fill)(Executor *exec, const Image *image, const PixelValue *value);
    void (*fill_masked)(Executor *exec, const Image *image, const Mask *mask,
                        const PixelValue *value);
    // `source` has the image's shape and does not overlap it.
    void (*copy_masked)(Executor *exec, const Image *image, const Mask *mask, const Image *source);
} FillKernels;

DECLARE_KERNELS(FillKernels, fill);

// Returns how many bytes of the image one flag covers.
SHARED_INLINE size_t bytes_per_flag(const Image *image, const Mask *mask) {
    return mask->flags.shape.channels == 1 ? pixel_bytes(image->shape)
                                           : sample_bytes(image->shape.type);
}

enum {
    PATTERN_BYTES = 96, // a multiple of every pixel's size and of every vector's
};

static inline void repeat_pixel(uint8_t *pattern, size_t bytes, const PixelValue *value,
                                Shape shape) {
    for (size_t i = 0; i < bytes; i++)
        pattern[i] = value->bytes[i % pixel_bytes(shape)];
}
