// This file turns a JPEG's coefficients into pixels, with the integer arithmetic that libjpeg-turbo
// uses by default.
#pragma once

#include "codec/jpeg/coefficients.cuh"
#include "gpu/packs.cuh"

extern "C" {
#include "codec/jpeg/decode_gpu.h"
}

constexpr unsigned PIXEL_THREADS = 128;
constexpr unsigned PIXELS_PER_THREAD = CHUNK_BYTES;

// Each plane is large enough for all of its component's blocks.
struct JpegPlanes {
    Image components[JPEG_COMPONENTS];
};

// This detects values that come near overflow. libjpeg-turbo's plain and vector code overflow in
// different ways, so such a file is left to that library. No encoder writes one.
struct RangeWatch {
    unsigned excess = 0;

    // Returns `value` if it fits in a signed number of BITS bits. Otherwise it records the excess,
    // and returns some number that fits.
    template <unsigned BITS>
    __device__ __forceinline__ int within(int value) {
        unsigned raised = unsigned(value) + (1u << (BITS - 1));
        excess |= raised >> BITS;
        return int(raised % (1u << BITS)) - (1 << (BITS - 1));
    }
};

// Computes the inverse DCT of eight values that lie `step` apart.
template <unsigned SHIFT, unsigned RESULT_BITS>
__device__ __forceinline__ void inverse_dct(int *values, unsigned step, RangeWatch &watch) {
    int even[JPEG_BLOCK_SIDE / 2], odd[JPEG_BLOCK_SIDE / 2];
#pragma unroll
    for (unsigned i = 0; i < JPEG_BLOCK_SIDE / 2; i++) {
        even[i] = 1 << (SHIFT - 1), odd[i] = 0;
#pragma unroll
        for (unsigned k = 0; k < JPEG_BLOCK_SIDE; k++)
            (k % 2 ? odd : even)[i] += jpeg_weight(i, k) * values[k * step];
    }
#pragma unroll
    for (unsigned i = 0; i < JPEG_BLOCK_SIDE / 2; i++) {
        values[i * step] = watch.within<RESULT_BITS>((even[i] + odd[i]) >> SHIFT);
        values[(JPEG_BLOCK_SIDE - 1 - i) * step] =
            watch.within<RESULT_BITS>((even[i] - odd[i]) >> SHIFT);
    }
}

template <unsigned COUNT>
__device__ __forceinline__ Samples<1, COUNT> clamped_bytes(const int *values, int offset = 0) {
    uint32_t bytes[COUNT];
#pragma unroll
    for (unsigned i = 0; i < COUNT; i++)
        bytes[i] = uint32_t(min(max(values[i] + offset, 0), UINT8_MAX));
    return pack_samples<1>(bytes);
}

// Turns coefficients into samples, with one thread for each block of the window, whose layout this
// is. With AC_HAS_SIGN_BIT, each AC coefficient is a sign and a magnitude.
template <bool AC_HAS_SIGN_BIT>
__device__ __forceinline__ void transform_blocks(unsigned block_index, JpegLayout layout,
                                                 const JpegQuantizers *quantizers,
                                                 const CoefficientStore &coefficients,
                                                 const JpegPlanes &planes, unsigned *is_declined) {
    constexpr unsigned SAMPLE_BITS = 10;
    unsigned block = block_index * PIXEL_THREADS + threadIdx.x;
    if (block >= jpeg_block_count(layout))
        return;
    unsigned mcu = block / layout.blocks_per_mcu, block_in_mcu = block % layout.blocks_per_mcu;
    unsigned component = jpeg_component_of(layout, block_in_mcu);
    unsigned x = mcu % layout.mcus_across, y = mcu / layout.mcus_across;
    if (component == 0) {
        x = x * layout.luma_across + block_in_mcu % layout.luma_across;
        y = y * layout.luma_down + block_in_mcu / layout.luma_across;
    }

    using Block = Samples<2, JPEG_BLOCK>;
    Block coded = *reinterpret_cast<const Block *>(coefficients.block_of_window(block));
    Block quantizer = reinterpret_cast<const Block *>(quantizers)[component];
    RangeWatch watch;
    int values[JPEG_BLOCK];
#pragma unroll
    for (unsigned i = 0; i < JPEG_BLOCK; i++) {
        unsigned index = jpeg_zigzag_index(i / JPEG_BLOCK_SIDE, i % JPEG_BLOCK_SIDE);
        int value = int16_t(sample_of<2>(coded, index));
        if (AC_HAS_SIGN_BIT && index && value < 0)
            value = INT16_MIN - value;
        values[i] = watch.within<JPEG_WORKING_BITS>(value * int(sample_of<2>(quantizer, i)));
    }
#pragma unroll
    for (unsigned column = 0; column < JPEG_BLOCK_SIDE; column++)
        inverse_dct<JPEG_COLUMN_SHIFT, JPEG_WORKING_BITS>(values + column, JPEG_BLOCK_SIDE, watch);
    const Image &plane = planes.components[component];
#pragma unroll
    for (unsigned row = 0; row < JPEG_BLOCK_SIDE; row++) {
        int *samples = values + row * JPEG_BLOCK_SIDE;
        inverse_dct<JPEG_ROW_SHIFT, SAMPLE_BITS>(samples, 1, watch);
        reinterpret_cast<Samples<1, JPEG_BLOCK_SIDE> *>(
            image_row(&plane, y * JPEG_BLOCK_SIDE + row))[x] =
            clamped_bytes<JPEG_BLOCK_SIDE>(samples, JPEG_MID_GREY);
    }
    if (watch.excess)
        *is_declined = true;
}

// Computes the chroma of a thread's pixels, which start at `left` in row `y`. A halved axis is
// upsampled by mixing three parts of the nearer sample with one part of the farther. The rounding
// alternates between columns.
template <unsigned ACROSS, unsigned DOWN>
__device__ __forceinline__ void enlarge_chroma(const Image &plane, Shape shape, unsigned left,
                                               unsigned y, int (&chroma)[PIXELS_PER_THREAD]) {
    int last_column = int((shape.width - 1) / ACROSS), last_row = int((shape.height - 1) / DOWN);
    const uint8_t *nearer = image_row(&plane, y / DOWN);
    const uint8_t *farther =
        image_row(&plane, min(max(int(y / 2) + (y % 2 ? 1 : -1), 0), last_row));
    int columns[PIXELS_PER_THREAD / ACROSS + 2];
#pragma unroll
    for (int i = 0; i < int(COUNT_OF(columns)); i++) {
        int x = min(max(int(left / ACROSS) + i - 1, 0), last_column);
        columns[i] = DOWN == 2 ? 3 * nearer[x] + farther[x] : nearer[x];
    }
#pragma unroll
    for (int i = 0; i < int(PIXELS_PER_THREAD); i++) {
        int own = columns[i / ACROSS + 1], mix = 3 * own + columns[i / 2 + i % 2 * 2];
        chroma[i] = ACROSS == 1 ? own : DOWN == 1 ? (mix + 1 + i % 2) >> 2 : (mix + 8 - i % 2) >> 4;
        chroma[i] -= JPEG_MID_GREY;
    }
}

__device__ __forceinline__ void ycbcr_to_rgb(int luma, int cb, int cr, int *rgb) {
    constexpr int HALF = 1 << 15;
    rgb[0] = luma + ((JPEG_RED_OF_CR * cr + HALF) >> 16);
    rgb[1] = luma + ((JPEG_GREEN_OF_CB * cb + JPEG_GREEN_OF_CR * cr + HALF) >> 16);
    rgb[2] = luma + ((JPEG_BLUE_OF_CB * cb + HALF) >> 16);
}

// Converts the planes to RGB. It writes whole chunks, so it also overwrites some of the padding
// after each row.
template <unsigned ACROSS, unsigned DOWN, bool IS_RGB = false>
__device__ __forceinline__ void mix_colours(unsigned block_index, const JpegPlanes &planes,
                                            const Image &image, unsigned threads_per_row) {
    unsigned thread = block_index * PIXEL_THREADS + threadIdx.x;
    unsigned y = thread / threads_per_row, left = thread % threads_per_row * PIXELS_PER_THREAD;
    if (y >= image.shape.height)
        return;
    Chunk luma = *reinterpret_cast<const Chunk *>(image_row(&planes.components[0], y) + left);
    int cb[PIXELS_PER_THREAD], cr[PIXELS_PER_THREAD], rgb[3 * PIXELS_PER_THREAD];
    enlarge_chroma<ACROSS, DOWN>(planes.components[1], image.shape, left, y, cb);
    enlarge_chroma<ACROSS, DOWN>(planes.components[2], image.shape, left, y, cr);
#pragma unroll
    for (unsigned i = 0; i < PIXELS_PER_THREAD; i++)
        if constexpr (IS_RGB) {
            rgb[3 * i] = int(sample_of<1>(luma, i));
            rgb[3 * i + 1] = cb[i] + JPEG_MID_GREY;
            rgb[3 * i + 2] = cr[i] + JPEG_MID_GREY;
        } else {
            ycbcr_to_rgb(int(sample_of<1>(luma, i)), cb[i], cr[i], rgb + 3 * i);
        }
#pragma unroll
    for (unsigned at = 0; at < COUNT_OF(rgb); at += CHUNK_BYTES)
        if (3 * left + at < 3 * image.shape.width)
            *reinterpret_cast<Chunk *>(image_row(&image, y) + 3 * left + at) =
                clamped_bytes<CHUNK_BYTES>(rgb + at);
}
