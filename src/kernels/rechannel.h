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

// Where no luma is taken, each byte of a row is a byte of the source row or of opaque alpha.
typedef struct {
    bool is_opaque;
    uint8_t opaque; // 0 unless it is
    size_t offset;  // in the source row; that of the pixel if the byte is opaque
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
