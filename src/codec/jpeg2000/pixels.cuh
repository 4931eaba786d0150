// These kernels turn the bit-planes of code-blocks into pixels: dequantisation, the inverse wavelet
// and the colour transform (ITU-T T.800, annexes E to G). A reversible tile has integer samples
// throughout. Any other has floats, with OpenJPEG's constants and its order of operations.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "codec/jpeg2000/colours.h"
#include "codec/jpeg2000/decode_gpu.h"
#include "codec/jpeg2000/floats.h"
}

namespace {

constexpr unsigned PIXEL_THREADS = J2K_STRIPE_ROWS * J2K_MAX_BLOCK_SIDE;

// These are the tiles whose pixels are being made, and their planes.
struct Group {
    const StagedTile *tiles;
    unsigned width, height, channels;
    void *subbands, *even_levels, *odd_levels;

    template <typename Sample>
    __device__ __forceinline__ Sample *subbands_of(unsigned tile, unsigned component) const {
        return static_cast<Sample *>(subbands) + (tile * channels + component) * width * height;
    }

    // Returns the component at the size that it has when it is halved so many times.
    template <typename Sample>
    __device__ __forceinline__ Sample *level_of(unsigned tile, unsigned component,
                                                unsigned halvings) const {
        if (halvings == tiles[tile].levels)
            return subbands_of<Sample>(tile, component);
        return static_cast<Sample *>(halvings % 2 ? odd_levels : even_levels) +
               (tile * channels + component) * width * halved_side(height, halvings % 2);
    }
};

// Returns twice the middle of the range that a significant sample's known bits leave open.
__device__ __forceinline__ int doubled_magnitude(const CodeBlock &block, const uint64_t *row,
                                                 unsigned x) {
    unsigned planes = coded_planes(&block), known = 0, unknown = block.planes - planes;
    for (unsigned plane = 0; plane < planes; plane++)
        known = 2 * known + (unsigned(row[(STATE_MASKS + plane) * J2K_STRIPE_ROWS] >> x) & 1);
    // If the last plane has only its first pass, it has no bit of the samples found before it.
    if (block.passes % 3 == 2 && known > 1) {
        known /= 2;
        unknown++;
    }
    return int((2 * known + 1) << unknown);
}

// So many blocks of threads share each tile. The subbands start zeroed.
__device__ __forceinline__ void dequantise(unsigned block_index, const Group &group,
                                           unsigned sharers, const CodeBlock *blocks,
                                           const uint64_t *masks) {
    unsigned index = block_index / sharers, x = threadIdx.x % J2K_MAX_BLOCK_SIDE;
    const StagedTile &tile = group.tiles[index];
    for (unsigned i = block_index % sharers; i < tile.block_count; i += sharers) {
        CodeBlock block = blocks[tile.first_block + i];
        for (unsigned y = threadIdx.x / J2K_MAX_BLOCK_SIDE; y < block.height && x < block.width;
             y += J2K_STRIPE_ROWS) {
            const uint64_t *row = masks + block.first_word +
                                  y / J2K_STRIPE_ROWS * words_per_stripe(&block) +
                                  y % J2K_STRIPE_ROWS;
            if (!(row[MASK_SIGNIFICANT * J2K_STRIPE_ROWS] >> x & 1))
                continue;
            int doubled = doubled_magnitude(block, row, x);
            doubled = row[MASK_NEGATIVE * J2K_STRIPE_ROWS] >> x & 1 ? -doubled : doubled;
            unsigned place = (block.top + y) * group.width + block.left + x;
            if (tile.is_reversible)
                group.subbands_of<int>(index, block.component)[place] = doubled / 2;
            else
                group.subbands_of<float>(index, block.component)[place] =
                    float(doubled) * block.half_step;
        }
    }
}

// A block of threads makes one patch of a level. Each lifting step spoils one more sample at the
// edge of what it has loaded, so it loads a margin too.
constexpr unsigned PATCH_WIDTH = 64, PATCH_HEIGHT = 32, MARGIN = 4;
constexpr unsigned PATCH_PITCH = PATCH_WIDTH + 2 * MARGIN;
constexpr size_t PATCH_BYTES = sizeof(float) * PATCH_PITCH * (PATCH_HEIGHT + 2 * MARGIN);

// Even steps change the samples at even places, which are the low-pass ones.
template <typename Sample>
constexpr unsigned LIFTING_STEPS = std::is_same_v<Sample, int> ? 2 : 4;

__device__ __forceinline__ int lifted(unsigned step, int sample, int neighbours) {
    return step == 0 ? sample - ((neighbours + 2) >> 2) : sample + (neighbours >> 1);
}

__device__ __forceinline__ float lifted(unsigned step, float sample, float neighbours) {
    return sample + neighbours * lifting_weight(step);
}

__device__ __forceinline__ int scaled(int sample, bool) {
    return sample;
}

__device__ __forceinline__ float scaled(float sample, bool is_high) {
    return sample * subband_gain(is_high);
}

// A row or column is mirrored at its first and its last sample. That keeps even places even.
__device__ __forceinline__ unsigned mirrored(int place, unsigned size) {
    unsigned distance = unsigned(place < 0 ? -place : place), period = 2 * (size - 1);
    if (distance < size)
        return distance;
    distance = period ? distance % period : 0;
    return distance < size ? distance : period - distance;
}

// This is the part of a level that a block of threads makes.
struct Patch {
    unsigned left, top, level_width, level_height;
    unsigned columns, rows; // These count what it loads, and are even.
};

template <typename Sample>
__device__ __forceinline__ void load_patch(Sample *samples, const Patch &patch, const Sample *low,
                                           const Sample *subbands, unsigned pitch) {
    for (unsigned i = threadIdx.x; i < patch.rows * PATCH_PITCH; i += PIXEL_THREADS) {
        if (i % PATCH_PITCH >= patch.columns)
            continue;
        unsigned x = mirrored(int(patch.left + i % PATCH_PITCH) - int(MARGIN), patch.level_width);
        unsigned y = mirrored(int(patch.top + i / PATCH_PITCH) - int(MARGIN), patch.level_height);
        unsigned column = x / 2 + x % 2 * halved_side(patch.level_width, 1);
        unsigned row = y / 2 + y % 2 * halved_side(patch.level_height, 1);
        Sample sample = ((x | y) % 2 ? subbands : low)[row * pitch + column];
        samples[i] = patch.level_width > 1 ? scaled(sample, x % 2) : sample;
    }
    __syncthreads();
}

// A step writes the samples of one parity, and reads only those of the other beside them.
template <typename Sample>
__device__ __forceinline__ void lift_rows(Sample *samples, const Patch &patch) {
#pragma unroll
    for (unsigned step = 0; step < LIFTING_STEPS<Sample>; step++) {
        for (unsigned i = 2 * threadIdx.x + step % 2; i < patch.rows * PATCH_PITCH;
             i += 2 * PIXEL_THREADS)
            if (unsigned column = i % PATCH_PITCH; column > 0 && column + 1 < patch.columns)
                samples[i] = lifted(step, samples[i], samples[i - 1] + samples[i + 1]);
        __syncthreads();
    }
}

template <typename Sample>
__device__ __forceinline__ void lift_columns(Sample *samples, const Patch &patch) {
    unsigned column = MARGIN + threadIdx.x % PATCH_WIDTH, first = threadIdx.x / PATCH_WIDTH;
    unsigned rows = column + MARGIN < patch.columns ? patch.rows : 0;
    constexpr unsigned ROWS_AT_ONCE = PIXEL_THREADS / PATCH_WIDTH;
    for (unsigned row = first; row < rows; row += ROWS_AT_ONCE)
        samples[row * PATCH_PITCH + column] = scaled(samples[row * PATCH_PITCH + column], row % 2);
    __syncthreads();
#pragma unroll
    for (unsigned step = 0; step < LIFTING_STEPS<Sample>; step++) {
        for (unsigned row = 2 * first + 2 - step % 2; row + 1 < rows; row += 2 * ROWS_AT_ONCE) {
            unsigned i = row * PATCH_PITCH + column;
            samples[i] =
                lifted(step, samples[i], samples[i - PATCH_PITCH] + samples[i + PATCH_PITCH]);
        }
        __syncthreads();
    }
}

template <typename Sample>
__device__ __forceinline__ void make_patch(const Group &group, unsigned tile, unsigned component,
                                           unsigned halvings, const Patch &patch) {
    Sample *samples = dynamic_shared<Sample>();
    load_patch(samples, patch, group.level_of<Sample>(tile, component, halvings + 1),
               group.subbands_of<Sample>(tile, component), group.width);
    // A row or column of one sample stays as it is.
    if (patch.level_width > 1)
        lift_rows(samples, patch);
    if (patch.level_height > 1)
        lift_columns(samples, patch);
    Sample *level = group.level_of<Sample>(tile, component, halvings);
    for (unsigned i = threadIdx.x; i < PATCH_WIDTH * PATCH_HEIGHT; i += PIXEL_THREADS) {
        unsigned x = i % PATCH_WIDTH, y = i / PATCH_WIDTH;
        if (patch.left + x < patch.level_width && patch.top + y < patch.level_height)
            level[(patch.top + y) * group.width + patch.left + x] =
                samples[(y + MARGIN) * PATCH_PITCH + x + MARGIN];
    }
}

// Makes one level from the next smaller one and three subbands. Each component has so many patches
// across and down. Every test here comes out the same for all threads of a block.
__device__ __forceinline__ void undo_wavelet(unsigned block_index, const Group &group,
                                             unsigned halvings, unsigned across, unsigned down) {
    unsigned plane = block_index / (across * down), index = plane / group.channels;
    unsigned component = plane % group.channels;
    const StagedTile &tile = group.tiles[index];
    Patch patch;
    patch.left = block_index % across * PATCH_WIDTH;
    patch.top = block_index / across % down * PATCH_HEIGHT;
    patch.level_width = halved_side(tile.width, halvings + tile.across_log[component]);
    patch.level_height = halved_side(tile.height, halvings + tile.down_log[component]);
    if (halvings >= tile.levels || patch.left >= patch.level_width ||
        patch.top >= patch.level_height)
        return;
    patch.columns = 2 * (halved_side(min(patch.level_width - patch.left, PATCH_WIDTH), 1) + MARGIN);
    patch.rows = 2 * (halved_side(min(patch.level_height - patch.top, PATCH_HEIGHT), 1) + MARGIN);
    if (tile.is_reversible)
        make_patch<int>(group, index, component, halvings, patch);
    else
        make_patch<float>(group, index, component, halvings, patch);
}

__device__ __forceinline__ void undo_colour_transform(int (&samples)[MAX_CHANNELS]) {
    int green = samples[0] - ((samples[1] + samples[2]) >> 2), blue = samples[1] + green;
    samples[0] = samples[2] + green;
    samples[1] = green;
    samples[2] = blue;
}

__device__ __forceinline__ void undo_colour_transform(float (&samples)[MAX_CHANNELS]) {
    float luma = samples[0], blue = samples[1], red = samples[2];
    samples[0] = luma + red * J2K_RED_OF_CR;
    samples[1] = luma - blue * J2K_GREEN_OF_CB - red * J2K_GREEN_OF_CR;
    samples[2] = luma + blue * J2K_BLUE_OF_CB;
}

__device__ __forceinline__ int nearest_between(int sample, int least, int most) {
    return clamp_between(sample, least, most);
}

__device__ __forceinline__ int nearest_between(float sample, int least, int most) {
    return int(rintf(fminf(fmaxf(sample, float(least)), float(most))));
}

template <typename Sample>
__device__ __forceinline__ void make_pixel(const Group &group, unsigned index, unsigned x,
                                           unsigned y, SampleType type, uint8_t *pixel) {
    const StagedTile &tile = group.tiles[index];
    Sample samples[MAX_CHANNELS] = {};
#pragma unroll
    for (unsigned c = 0; c < MAX_CHANNELS; c++)
        if (c < group.channels)
            samples[c] = group.level_of<Sample>(
                index, c, 0)[(y >> tile.down_log[c]) * group.width + (x >> tile.across_log[c])];
    if (tile.has_colour_transform)
        undo_colour_transform(samples);
    int half = 1 << (tile.bits - 1), values[MAX_CHANNELS];
#pragma unroll
    for (unsigned c = 0; c < MAX_CHANNELS; c++)
        values[c] =
            nearest_between(samples[c], -half, half - 1) + (sample_is_signed(type) ? 0 : half);
    if (tile.is_ycbcr)
        ycbcr_to_rgb(YCBCR_OF_SLIDES, tile.bits, values);
#pragma unroll
    for (unsigned c = 0; c < MAX_CHANNELS; c++) {
        if (c < group.channels && sample_bytes(type) == 1)
            pixel[c] = uint8_t(values[c]);
        else if (c < group.channels)
            reinterpret_cast<uint16_t *>(pixel)[c] = uint16_t(values[c]);
    }
}

// So many blocks of threads share each tile.
__device__ __forceinline__ void make_pixels(unsigned block_index, const Group &group,
                                            unsigned sharers, size_t left, size_t top,
                                            const Image &target) {
    unsigned index = block_index / sharers;
    const StagedTile &tile = group.tiles[index];
    unsigned width = tile.visible_width, count = width * tile.visible_height;
    for (unsigned i = block_index % sharers * PIXEL_THREADS + threadIdx.x; i < count;
         i += sharers * PIXEL_THREADS) {
        unsigned x = i % width, y = i / width;
        // A place before the target's corner wraps around, and so fails the same test.
        size_t column = size_t{tile.left} + x - left, row = size_t{tile.top} + y - top;
        if (column >= target.shape.width || row >= target.shape.height)
            continue;
        uint8_t *pixel = image_row(&target, row) + column * pixel_bytes(target.shape);
        if (tile.is_reversible)
            make_pixel<int>(group, index, x, y, target.shape.type, pixel);
        else
            make_pixel<float>(group, index, x, y, target.shape.type, pixel);
    }
}

} // namespace
