// This file turns pixels into quantized coefficients, with the integer arithmetic that
// libjpeg-turbo uses by default.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "codec/jpeg/encode_gpu.h"
}

// This holds a block's samples, and later its coefficients in zigzag order. The padding spreads the
// blocks over the banks of shared memory.
union BlockStore {
    uint8_t samples[JPEG_BLOCK];
    uint32_t sample_words[JPEG_BLOCK / 4];
    int16_t coefficients[JPEG_BLOCK + 2];
    uint32_t coefficient_pairs[JPEG_BLOCK / 2];
};

// This converts RGB with JFIF's weights, scaled by 2^16. Chroma rounds halves down, so that it
// cannot reach 256.
struct YCbCr {
    int luma, cb, cr;

    __device__ __forceinline__ explicit YCbCr(const uint8_t *pixel) {
        constexpr int HALF = 1 << 15, MIDDLE = (JPEG_MID_GREY << 16) + HALF - 1;
        int red = pixel[0], green = pixel[1], blue = pixel[2];
        luma = (19595 * red + 38470 * green + 7471 * blue + HALF) >> 16;
        cb = (-11059 * red - 21709 * green + 32768 * blue + MIDDLE) >> 16;
        cr = (32768 * red - 27439 * green - 5329 * blue + MIDDLE) >> 16;
    }
};

// The last row and column repeat beyond the image.
struct PaddedPixels {
    const Image &image;
    unsigned common_alpha = UINT8_MAX;

    __device__ __forceinline__ const uint8_t *at(unsigned x, unsigned y) {
        auto channels = unsigned(image.shape.channels);
        const uint8_t *pixel = image_row(&image, min(y, unsigned(image.shape.height) - 1)) +
                               min(x, unsigned(image.shape.width) - 1) * channels;
        if (channels % 2 == 0)
            common_alpha &= pixel[channels - 1];
        return pixel;
    }
};

// Fills one sample of each block of the MCU at `corner`. With halved chroma, it fills one sample of
// each chroma block and the four luma samples that this covers.
template <unsigned BLOCKS_PER_MCU>
__device__ __forceinline__ void take_samples(PaddedPixels &pixels, uint2 corner,
                                             unsigned sample_index, BlockStore *mcu) {
    unsigned column = sample_index % JPEG_BLOCK_SIDE, row = sample_index / JPEG_BLOCK_SIDE;
    if constexpr (BLOCKS_PER_MCU == 1) {
        mcu[0].samples[sample_index] = *pixels.at(corner.x + column, corner.y + row);
    } else if constexpr (BLOCKS_PER_MCU == 3) {
        YCbCr colour(pixels.at(corner.x + column, corner.y + row));
        mcu[0].samples[sample_index] = uint8_t(colour.luma);
        mcu[1].samples[sample_index] = uint8_t(colour.cb);
        mcu[2].samples[sample_index] = uint8_t(colour.cr);
    } else {
        // Below the image, chroma repeats its own last row, which is made from two rows of pixels.
        unsigned last_row = unsigned(pixels.image.shape.height) - 1, top = corner.y + 2 * row;
        bool is_below = top > last_row;
        // As in libjpeg, halves are rounded down and up in alternate columns.
        int cb = 1 + int(column % 2), cr = cb;
        uint8_t *luma = mcu[row / 4 * 2 + column / 4].samples + row % 4 * 16 + column % 4 * 2;
#pragma unroll
        for (unsigned across = 0; across < 2; across++) {
            unsigned x = corner.x + 2 * column + across, y = min(top, last_row & ~1u);
            YCbCr upper(pixels.at(x, y)), lower(pixels.at(x, y + 1));
            luma[across] = uint8_t(is_below ? lower.luma : upper.luma);
            luma[across + JPEG_BLOCK_SIDE] = uint8_t(lower.luma);
            cb += upper.cb + lower.cb;
            cr += upper.cr + lower.cr;
        }
        mcu[4].samples[sample_index] = uint8_t(cb >> 2);
        mcu[5].samples[sample_index] = uint8_t(cr >> 2);
    }
}

// Computes the DCT of eight values that lie `step` apart. Its weights are those of the inverse DCT,
// transposed.
template <unsigned SHIFT>
__device__ __forceinline__ void forward_dct(int *values, unsigned step) {
    int folded[2][JPEG_BLOCK_SIDE / 2];
#pragma unroll
    for (unsigned i = 0; i < JPEG_BLOCK_SIDE / 2; i++) {
        folded[0][i] = values[i * step] + values[(JPEG_BLOCK_SIDE - 1 - i) * step];
        folded[1][i] = values[i * step] - values[(JPEG_BLOCK_SIDE - 1 - i) * step];
    }
#pragma unroll
    for (unsigned k = 0; k < JPEG_BLOCK_SIDE; k++) {
        int sum = 1 << (SHIFT - 1);
#pragma unroll
        for (unsigned i = 0; i < JPEG_BLOCK_SIDE / 2; i++)
            sum += jpeg_weight(i, k) * folded[k % 2][i];
        values[k * step] = sum >> SHIFT;
    }
}

// Turns the block's samples into coefficients. Returns a mask with a bit set for each one that is
// not 0.
__device__ __forceinline__ uint64_t transform_and_quantize(BlockStore &block,
                                                           const JpegCoding &coding) {
    int values[JPEG_BLOCK], zigzag[JPEG_BLOCK];
#pragma unroll
    for (unsigned i = 0; i < JPEG_BLOCK; i++)
        values[i] = int(block.sample_words[i / 4] >> i % 4 * 8 & UINT8_MAX) - JPEG_MID_GREY;
#pragma unroll
    for (unsigned row = 0; row < JPEG_BLOCK_SIDE; row++)
        forward_dct<JPEG_WEIGHT_BITS - 2>(values + row * JPEG_BLOCK_SIDE, 1);
#pragma unroll
    for (unsigned column = 0; column < JPEG_BLOCK_SIDE; column++)
        forward_dct<JPEG_WEIGHT_BITS + 2>(values + column, JPEG_BLOCK_SIDE);
    uint64_t nonzero = 0;
#pragma unroll
    for (unsigned i = 0; i < JPEG_BLOCK; i++) {
        unsigned index = jpeg_zigzag_index(i / JPEG_BLOCK_SIDE, i % JPEG_BLOCK_SIDE);
        int size =
            int(__umulhi(unsigned(abs(values[i])) + coding.divisors[i] / 2, coding.reciprocals[i]));
        zigzag[index] = values[i] < 0 ? -size : size;
        nonzero |= size ? uint64_t{1} << index : 0;
    }
#pragma unroll
    for (unsigned i = 0; i < JPEG_BLOCK / 2; i++)
        block.coefficient_pairs[i] =
            __byte_perm(unsigned(zigzag[2 * i]), unsigned(zigzag[2 * i + 1]), 0x5410);
    return nonzero;
}
