// Images on their way into a tensor. Each is first packed into a place of its own, and then many
// are gathered into one batch, normalised and laid out.
#pragma once

#include "image/sample_bits.h"
#include "kernels/table.h"

enum {
    MAX_GATHERED = 256, // The addresses of this many images fit in a kernel's arguments.
};

typedef enum {
    ELEMENT_U8,
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_F32,
    ELEMENT_S32,
} Element;

// An integer element keeps the sample's value. A float is (value - mean) / deviation, where the
// value of a u8 sample runs from 0 to 1.
typedef struct {
    Element element;
    bool is_planar;
    float mean[MAX_CHANNELS], deviation[MAX_CHANNELS];
} TensorFormat;

// Floats are made from u8 or f32, ELEMENT_U8 from u8, and ELEMENT_S32 from any integer.
typedef struct {
    TensorFormat format;
    Shape shape; // Every source has this, and packed rows that start at a multiple of 16 bytes.
    size_t count;
    uint8_t *target; // It is aligned to 16 bytes, or lies whole images behind such an address.
    const uint8_t *sources[MAX_GATHERED];
} TensorGather;

typedef struct {
    // Copies the rows to `target`, which is aligned to 16 bytes, with no gaps between them.
    void (*pack)(Executor *exec, const Image *source, uint8_t *target);
    void (*gather)(Executor *exec, const TensorGather *job);
} TensorKernels;

DECLARE_KERNELS(TensorKernels, tensor);

SHARED_INLINE size_t element_bytes(Element element) {
    return element == ELEMENT_U8 ? 1 : element <= ELEMENT_BF16 ? 2 : 4;
}

// Drops the low `count` bits, rounding to the nearest, and ties to even.
SHARED_INLINE uint32_t drop_bits(uint32_t bits, unsigned count) {
    return (bits + (1u << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

// `bits` are those of an f32 that is no NaN.
SHARED_INLINE uint32_t half_of(uint32_t bits) {
    uint32_t sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff, exponent = size >> 23;
    if (exponent > 142)
        return sign | 0x7c00;
    if (exponent > 112)
        return sign | drop_bits(size - (112u << 23), 13);
    return exponent < 102 ? sign : sign | drop_bits((size & 0x7fffff) | 0x800000, 126 - exponent);
}

SHARED_INLINE uint32_t normalized_element(const TensorFormat *format, size_t channel, float value) {
    value = (value - format->mean[channel]) / format->deviation[channel];
    uint32_t bits = 0x7fc00000; // All NaNs become this one, so that devices agree.
    if (value == value)
        memcpy(&bits, &value, sizeof bits);
    return format->element == ELEMENT_F32    ? bits
           : format->element == ELEMENT_BF16 ? drop_bits(bits, 16)
           : value == value                  ? half_of(bits)
                                             : 0x7e00;
}

// Returns the bits of the element for a sample with these bits.
SHARED_INLINE uint32_t element_of(const TensorFormat *format, size_t channel, SampleType type,
                                  uint64_t bits) {
    if (format->element == ELEMENT_U8 || format->element == ELEMENT_S32)
        return (uint32_t)(int64_t)value_of_bits(type, bits);
    return normalized_element(format, channel,
                              type == SAMPLE_U8 ? (float)bits / 255.0f
                                                : (float)value_of_bits(type, bits));
}

SHARED_INLINE void gather_pixel(const TensorGather *job, size_t image, size_t pixel) {
    size_t channels = job->shape.channels, pixels = job->shape.width * job->shape.height;
    for (size_t c = 0; c < channels; c++) {
        size_t from = pixel * channels + c, to = job->format.is_planar ? c * pixels + pixel : from;
        uint64_t bits = load_bits(job->sources[image], from, sample_bytes(job->shape.type));
        store_bits(job->target, image * pixels * channels + to, element_bytes(job->format.element),
                   element_of(&job->format, c, job->shape.type, bits));
    }
}
