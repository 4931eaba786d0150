#include "gpu/columns.cuh"

extern "C" {
#include "kernels/resize_valid.h"
}

namespace {

__device__ __forceinline__ void any_pixels(unsigned block_index, const ColumnGrid<1> &columns,
                                           const ResizePass &pass, bool is_down) {
    Column column = columns.mine(block_index);
    if (column.rows)
        resize_pixel(&pass, (is_down ? pass.target : pass.source).shape.type, is_down, column.x,
                     column.y);
}

__device__ __forceinline__ void valid_pixels(unsigned block_index, const ColumnGrid<1> &columns,
                                             const ResizePass &pass, bool is_down) {
    Column column = columns.mine(block_index);
    if (column.rows)
        resize_valid_pixel(&pass, (is_down ? pass.target : pass.source).shape.type, is_down,
                           column.x, column.y);
}

void launch_any(Executor *exec, const ResizePass *pass, bool is_down) {
    ColumnGrid<1> columns(pass->target.shape.width, pass->target.shape.height);
    launch(exec, pass->arithmetic == RESIZE_VALID ? kernel_of<valid_pixels> : kernel_of<any_pixels>,
           columns.grid(), columns, *pass, is_down);
}

__device__ __forceinline__ unsigned byte_at(const unsigned *words, unsigned index) {
    return __byte_perm(words[index / 4], 0, 0x4440 + index % 4);
}

using WeightGroup = Pack<int32_t, RESIZE_TAP_GROUP>;
// A thread takes this many rows, which share their weights.
constexpr unsigned ROWS_ACROSS = 4;

// The source's pitch is a multiple of four, so all rows have the same alignment within words. A
// group of taps may reach past the row's last word. Its weights are zero there, so it reads the
// last word again instead.
template <unsigned CHANNELS, bool PREMULTIPLIES>
__device__ __forceinline__ void
bytes_across(unsigned block_index, const ColumnGrid<ROWS_ACROSS> &columns, const ResizePass &pass) {
    Column column = columns.mine(block_index);
    if (!column.rows)
        return;
    Taps taps = pass.taps[column.x];
    const WeightGroup *groups = static_cast<const WeightGroup *>(pass.weights) +
                                column.x * (pass.stride / RESIZE_TAP_GROUP);
    const uint8_t *first = image_row(&pass.source, column.y) + size_t{taps.first} * CHANNELS;
    unsigned lead = uintptr_t(first) % 4, last_word = (lead + taps.count * CHANNELS - 1) / 4;
    const unsigned *rows[ROWS_ACROSS];
    unsigned held[ROWS_ACROSS];
    int sums[ROWS_ACROSS][CHANNELS];
#pragma unroll
    for (unsigned row = 0; row < ROWS_ACROSS; row++) {
        rows[row] = reinterpret_cast<const unsigned *>(
            first - lead + min(row, column.rows - 1) * pass.source.pitch);
        held[row] = __ldg(rows[row]);
#pragma unroll
        for (int &sum : sums[row])
            sum = RESIZE_HALF;
    }
    for (unsigned group = 0; group * RESIZE_TAP_GROUP < taps.count; group++) {
        WeightGroup weights = groups[group];
#pragma unroll
        for (unsigned row = 0; row < ROWS_ACROSS; row++) {
            unsigned words[CHANNELS];
#pragma unroll
            for (unsigned i = 0; i < CHANNELS; i++) {
                unsigned next = __ldg(rows[row] + min(group * CHANNELS + i + 1, last_word));
                words[i] = __funnelshift_r(held[row], next, 8 * lead);
                held[row] = next;
            }
#pragma unroll
            for (unsigned i = 0; i < RESIZE_TAP_GROUP * CHANNELS; i++) {
                unsigned sample = byte_at(words, i),
                         alpha_at = i / CHANNELS * CHANNELS + CHANNELS - 1;
                if (PREMULTIPLIES && i != alpha_at)
                    sample = premultiplied(sample, byte_at(words, alpha_at));
                sums[row][i % CHANNELS] += weights.at[i / CHANNELS] * int(sample);
            }
        }
    }
    uint8_t *target = image_row(&pass.target, column.y) + column.x * CHANNELS;
#pragma unroll
    for (unsigned row = 0; row < ROWS_ACROSS; row++, target += pass.target.pitch)
#pragma unroll
        for (unsigned c = 0; c < CHANNELS; c++)
            if (row < column.rows)
                target[c] = uint8_t(byte_of_sum(sums[row][c]));
}

void across(Executor *exec, const ResizePass *pass) {
    Shape shape = pass->target.shape;
    ColumnGrid<ROWS_ACROSS> columns(shape.width, shape.height);
    auto launch_bytes = [&](auto channels) {
        constexpr unsigned CHANNELS = decltype(channels)::value;
        launch(exec,
               pass->weighs_alpha ? kernel_of<bytes_across<CHANNELS, CHANNELS % 2 == 0>>
                                  : kernel_of<bytes_across<CHANNELS, false>>,
               columns.grid(), columns, *pass);
    };
    if (pass->arithmetic != RESIZE_FIXED || pass->source.pitch % 4 ||
        !with_constant<1, 2, 3, 4>(shape.channels, launch_bytes))
        launch_any(exec, pass, false);
}

template <unsigned CHANNELS>
__device__ __forceinline__ void unpremultiply(uint32_t (&bytes)[CHUNK_BYTES]) {
#pragma unroll
    for (unsigned i = 0; i < CHUNK_BYTES; i++)
        if (i % CHANNELS != CHANNELS - 1)
            bytes[i] = unpremultiplied(bytes[i], bytes[i / CHANNELS * CHANNELS + CHANNELS - 1]);
}

// The source's rows are aligned, and padded to whole chunks.
__device__ __forceinline__ void bytes_down(unsigned block_index, const ColumnGrid<1> &columns,
                                           const ResizePass &pass) {
    Column column = columns.mine(block_index);
    if (!column.rows)
        return;
    Taps taps = pass.taps[column.y];
    const int32_t *weights = static_cast<const int32_t *>(pass.weights) + column.y * pass.stride;
    const uint8_t *source = image_row(&pass.source, taps.first - pass.top) + column.x * CHUNK_BYTES;
    int sums[CHUNK_BYTES];
#pragma unroll
    for (int &sum : sums)
        sum = RESIZE_HALF;
#pragma unroll 4
    for (unsigned tap = 0; tap < taps.count; tap++, source += pass.source.pitch) {
        Chunk chunk = *reinterpret_cast<const Chunk *>(source);
        int weight = weights[tap];
#pragma unroll
        for (unsigned i = 0; i < CHUNK_BYTES; i++)
            sums[i] += weight * int(byte_at(chunk.at, i));
    }
    uint32_t bytes[CHUNK_BYTES];
#pragma unroll
    for (unsigned i = 0; i < CHUNK_BYTES; i++)
        bytes[i] = byte_of_sum(sums[i]);
    if (pass.weighs_alpha && pass.target.shape.channels == 2)
        unpremultiply<2>(bytes);
    else if (pass.weighs_alpha)
        unpremultiply<4>(bytes);
    Chunk *target = unit_at<Chunk>(pass.target, column, 0);
    size_t left = pass.target.shape.width * pass.target.shape.channels - column.x * CHUNK_BYTES;
    if (left >= CHUNK_BYTES && uintptr_t(target) % CHUNK_BYTES == 0)
        *target = pack_samples<1>(bytes);
    else
        store_bytes(reinterpret_cast<uint8_t *>(target), pack_samples<1>(bytes),
                    unsigned(min_size(left, CHUNK_BYTES)));
}

void down(Executor *exec, const ResizePass *pass) {
    if (pass->arithmetic != RESIZE_FIXED || !image_is_aligned(&pass->source, CHUNK_BYTES))
        return launch_any(exec, pass, true);
    ColumnGrid<1> columns(divide_up(row_bytes(pass->target.shape), CHUNK_BYTES),
                          pass->target.shape.height);
    launch(exec, kernel_of<bytes_down>, columns.grid(), columns, *pass);
}

} // namespace

const ResizeKernels resize_gpu = {across, down};
