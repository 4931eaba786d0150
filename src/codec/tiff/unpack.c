#include "codec/tiff/unpack.h"

#include "image/sample_bits.h"

enum {
    PLANES_AT_ONCE = 4,
};

SHARED_INLINE void spread(const uint8_t *restrict source, size_t size, size_t count,
                          uint8_t *restrict target, size_t stride) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(target + i * stride, source + i * size, size);
}

// The size is a constant in each call, so that each gets a loop of its own.
void spread_pixels(const uint8_t *source, size_t size, size_t count, uint8_t *target,
                   size_t stride) {
    if (size == stride)
        memcpy(target, source, count * size);
    else if (size == 1)
        spread(source, 1, count, target, stride);
    else if (size == 2)
        spread(source, 2, count, target, stride);
    else if (size == 3)
        spread(source, 3, count, target, stride);
    else if (size == 4)
        spread(source, 4, count, target, stride);
    else if (size == 8)
        spread(source, 8, count, target, stride);
    else
        spread(source, size, count, target, stride);
}

SHARED_INLINE void interleave(const uint8_t *restrict source, size_t plane_bytes, size_t bytes,
                              size_t count, uint8_t *restrict target, size_t stride) {
    for (size_t i = 0; i < count; i++)
#pragma GCC unroll 4
        for (size_t plane = 0; plane < PLANES_AT_ONCE; plane++)
            memcpy(target + i * stride + plane * bytes, source + plane * plane_bytes + i * bytes,
                   bytes);
}

static void interleave_planes(const uint8_t *source, size_t plane_bytes, size_t bytes, size_t count,
                              uint8_t *target, size_t stride) {
    if (bytes == 1)
        interleave(source, plane_bytes, 1, count, target, stride);
    else if (bytes == 2)
        interleave(source, plane_bytes, 2, count, target, stride);
    else if (bytes == 4)
        interleave(source, plane_bytes, 4, count, target, stride);
    else
        interleave(source, plane_bytes, 8, count, target, stride);
}

static void unpack_whole_samples(const TiffLayer *layer, StoredRow row, size_t first, size_t count,
                                 uint8_t *target) {
    size_t bytes = layer->bits / 8, stride = layer->samples * bytes, size = stride / layer->planes,
           plane = 0;
    const uint8_t *source = row.data + first * size;
    for (; plane + PLANES_AT_ONCE <= layer->planes; plane += PLANES_AT_ONCE)
        interleave_planes(source + plane * row.plane_bytes, row.plane_bytes, bytes, count,
                          target + plane * bytes, stride);
    for (; plane < layer->planes; plane++)
        spread_pixels(source + plane * row.plane_bytes, size, count, target + plane * bytes,
                      stride);
}

// Returns the f32 that equals a float with a narrower exponent and fraction.
static inline uint32_t widened_float(uint32_t bits, unsigned exponent_bits,
                                     unsigned fraction_bits) {
    uint32_t top = (1u << exponent_bits) - 1, exponent = bits >> fraction_bits & top,
             fraction = bits & ((1u << fraction_bits) - 1),
             sign = bits >> (exponent_bits + fraction_bits) << 31, rebias = 127 - top / 2;
    if (exponent == 0)
        return sign |
               bits_of_f32((float)fraction * f32_of_bits((rebias + 1 - fraction_bits) << 23));
    return sign | (exponent == top ? 255 : exponent + rebias) << 23 |
           fraction << (23 - fraction_bits);
}

static inline uint32_t three_bytes_at(const uint8_t *row, size_t index) {
    const uint8_t *bytes = row + 3 * index;
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16;
}

// Samples that are not whole bytes lie packed, the highest bit first.
static inline uint64_t packed_sample(const uint8_t *row, size_t index, size_t bits) {
    size_t first = index * bits, end = first + bits;
    uint64_t bytes = 0;
    for (size_t i = first / 8; i < (end + 7) / 8; i++)
        bytes = bytes << 8 | row[i];
    return bytes >> (-end % 8) & (((uint64_t)1 << bits) - 1);
}

// Widens `count` samples of one plane, and stores them `step` samples apart.
static void widen_samples(const TiffLayer *layer, const uint8_t *row, size_t first, size_t count,
                          uint8_t *target, size_t step) {
    size_t bits = layer->bits, bytes = sample_bytes(layer->unpacked_type);
    if (layer->unpacked_type == SAMPLE_F32) {
        for (size_t i = 0; i < count; i++)
            store_bits(target, i * step, sizeof(float),
                       bits == 16 ? widened_float((uint32_t)load_bits(row, first + i, 2), 5, 10)
                                  : widened_float(three_bytes_at(row, first + i), 7, 16));
    } else if (8 % bits == 0) {
        for (size_t i = 0, bit = first * bits; i < count; i++, bit += bits)
            target[i * step] = (uint8_t)((uint8_t)(row[bit / 8] << bit % 8) >> (8 - bits));
    } else {
        // GDAL packs 24 bits like any other odd width. Others store them in the file's byte order.
        bool has_byte_order = bits == 24 && !layer->keeps_values;
        for (size_t i = 0; i < count; i++)
            store_bits(target, i * step, bytes,
                       has_byte_order ? three_bytes_at(row, first + i)
                                      : packed_sample(row, first + i, bits));
    }
}

void tiff_unpack(const TiffLayer *layer, StoredRow row, size_t first, size_t count,
                 uint8_t *target) {
    size_t bytes = sample_bytes(layer->unpacked_type), planes = layer->planes,
           in_plane = layer->samples / planes;
    bool is_whole = layer->bits == 8 * bytes;
    if (is_whole)
        unpack_whole_samples(layer, row, first, count, target);
    for (size_t plane = 0; plane < planes && !is_whole; plane++)
        widen_samples(layer, row.data + plane * row.plane_bytes, first * in_plane, count * in_plane,
                      target + plane * bytes, planes);
    if (!row.is_left_out)
        return;
    bool is_on_glass = tiff_is_on_glass(layer);
    uint64_t blank = rounded_bits(layer->unpacked_type,
                                  layer->nodata.is_set ? layer->nodata.value : 0, &(uint64_t){0});
    for (size_t plane = 0; plane < planes; plane++)
        for (size_t i = 0; row.is_left_out[plane] && i < count * in_plane; i++)
            store_bits(
                target, i * planes + plane, bytes,
                is_on_glass
                    ? (uint64_t)(UINT8_MAX - layer->background_darkness[(i * planes + plane) % 3])
                    : blank);
}
