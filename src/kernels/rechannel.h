#pragma once

#include "kernels/channels.h"
#include "kernels/table.h"

typedef struct {
    // The images differ in their number of channels alone, and do not overlap.
    void (*rechannel)(Executor *exec, const Image *source, const Image *target);
} RechannelKernels;

DECLARE_KERNELS(RechannelKernels, rechannel);

static inline bool needs_luma(const Image *source, const Image *target) {
    return channel_source(source->shape.channels, target->shape.channels, 0) == CHANNEL_LUMA;
}

// Luma has vector code for the types that photographs come in.
static inline bool has_vector_luma(Shape target) {
    return target.channels == 1 &&
           (target.type == SAMPLE_U8 || target.type == SAMPLE_U16 || target.type == SAMPLE_F32);
}

// Unless luma is computed, each byte of a target row is either a byte of the source row or a byte
// of opaque alpha.
typedef struct {
    bool is_opaque;
    // This is the byte's value if `is_opaque` is set, and 0 otherwise.
    uint8_t opaque;
    // This is the byte's offset in the source row, or the pixel's offset if `is_opaque` is set.
    size_t offset;
} ByteOrigin;

static inline ByteOrigin origin_of_byte(Shape from, Shape to, size_t index) {
    size_t bytes = sample_bytes(to.type), pixel = index / pixel_bytes(to) * pixel_bytes(from);
    size_t channel = channel_source(from.channels, to.channels, index / bytes % to.channels);
    ByteOrigin origin = {channel == CHANNEL_OPAQUE, 0, pixel};
    if (origin.is_opaque)
        origin.opaque = (uint8_t)(full_range_bits(to.type) >> index % bytes * 8);
    else
        origin.offset += channel * bytes + index % bytes;
    return origin;
}
