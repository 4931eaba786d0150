#include "gpu/columns.cuh"

extern "C" {
#include "kernels/channel_limit.h"
#include "kernels/rechannel.h"
}

namespace {

constexpr unsigned SHUFFLE_ROWS = 4, LUMA_ROWS = 4;

// A word of the result is a byte permutation of two words of the source, plus opaque alpha.
struct WordPlan {
    // These are indices of source words, counted from the start of the group.
    uint16_t low, high;
    uint32_t selector, kept, opaque;
};

// The shuffle plan for a group of 16 pixels, which fill whole chunks in both the source and the
// target.
struct ByteSelectors {
    unsigned source_words, target_chunks;
    bool has_high_words;
    WordPlan words[MAX_PIXEL_BYTES * CHUNK_WORDS];
};

ByteSelectors plan_shuffles(Shape from, Shape to) {
    ByteSelectors plan = {static_cast<unsigned>(pixel_bytes(from) * CHUNK_WORDS),
                          static_cast<unsigned>(pixel_bytes(to)),
                          false,
                          {}};
    for (size_t i = 0; i < pixel_bytes(to) * CHUNK_BYTES; i++) {
        WordPlan &word = plan.words[i / 4];
        ByteOrigin origin = origin_of_byte(from, to, i);
        auto source_word = static_cast<uint16_t>(origin.offset / 4);
        unsigned byte = i % 4;
        if (byte == 0)
            word.low = word.high = source_word;
        word.opaque |= uint32_t{origin.opaque} << 8 * byte;
        if (origin.is_opaque)
            continue;
        bool is_high = source_word != word.low;
        plan.has_high_words |= is_high;
        word.high = is_high ? source_word : word.high;
        word.selector |= static_cast<uint32_t>(origin.offset % 4 + 4 * is_high) << 4 * byte;
        word.kept |= 0xffu << 8 * byte;
    }
    return plan;
}

// Stores are whole chunks. Loads are scattered words, which the L1 cache gathers.
__device__ __forceinline__ void shuffle_chunks(unsigned block_index,
                                               const ColumnGrid<SHUFFLE_ROWS> &columns,
                                               const Image &source, const Image &target,
                                               const ByteSelectors &plan) {
    __shared__ WordPlan words[COUNT_OF(plan.words)];
    if (threadIdx.x < plan.target_chunks * CHUNK_WORDS)
        words[threadIdx.x] = plan.words[threadIdx.x];
    __syncthreads();
    Column column = columns.mine(block_index);
    size_t group = column.x / plan.target_chunks, start = group * plan.source_words;
    const WordPlan *mine = words + (column.x - group * plan.target_chunks) * CHUNK_WORDS;
    Chunk chunks[SHUFFLE_ROWS];
#pragma unroll
    for (unsigned i = 0; i < CHUNK_WORDS; i++) {
        WordPlan word = mine[i];
        uint32_t low[SHUFFLE_ROWS], high[SHUFFLE_ROWS] = {};
        load_column(low, source, {start + word.low, column.y, column.rows});
        if (plan.has_high_words)
            load_column(high, source, {start + word.high, column.y, column.rows});
#pragma unroll
        for (unsigned row = 0; row < SHUFFLE_ROWS; row++)
            chunks[row].at[i] =
                (__byte_perm(low[row], high[row], word.selector) & word.kept) | word.opaque;
    }
#pragma unroll
    for (unsigned row = 0; row < SHUFFLE_ROWS; row++)
        if (row < column.rows)
            *unit_at<Chunk>(target, column, row) = chunks[row];
}

template <unsigned BYTES>
constexpr unsigned LUMA_PIXELS = BYTES == 4 ? 2 : 8 / BYTES;

template <unsigned BYTES, unsigned CHANNELS>
__device__ __forceinline__ void take_luma(unsigned block_index,
                                          const ColumnGrid<LUMA_ROWS> &columns, const Image &source,
                                          const Image &target) {
    constexpr SampleType TYPE = BYTES == 1 ? SAMPLE_U8 : BYTES == 2 ? SAMPLE_U16 : SAMPLE_F32;
    constexpr unsigned N = LUMA_PIXELS<BYTES>;
    Column column = columns.mine(block_index);
    Samples<BYTES, N * CHANNELS> loaded[LUMA_ROWS];
    load_column(loaded, source, column);
#pragma unroll
    for (unsigned row = 0; row < LUMA_ROWS; row++) {
        uint32_t lumas[N];
#pragma unroll
        for (unsigned i = 0; i < N; i++)
            lumas[i] =
                static_cast<uint32_t>(luma_bits(TYPE, sample_of<BYTES>(loaded[row], i * CHANNELS),
                                                sample_of<BYTES>(loaded[row], i * CHANNELS + 1),
                                                sample_of<BYTES>(loaded[row], i * CHANNELS + 2)));
        if (row < column.rows)
            *unit_at<Samples<BYTES, N>>(target, column, row) = pack_samples<BYTES>(lumas);
    }
}

void launch_luma(Executor *exec, const Image &source, const Image &target) {
    with_constant<1, 2, 4>(sample_bytes(source.shape.type), [&](auto bytes) {
        constexpr unsigned BYTES = decltype(bytes)::value;
        ColumnGrid<LUMA_ROWS> columns(source.shape.width / LUMA_PIXELS<BYTES>, source.shape.height);
        launch(exec,
               source.shape.channels == 3 ? kernel_of<take_luma<BYTES, 3>>
                                          : kernel_of<take_luma<BYTES, 4>>,
               columns.grid(), columns, source, target);
    });
}

// Converts one pixel at a time. It handles ragged edges, and the luma of uncommon formats.
__device__ __forceinline__ void rechannel_pixels(unsigned block_index, const ColumnGrid<1> &columns,
                                                 const Image &source, const Image &target) {
    Column column = columns.mine(block_index);
    if (column.rows)
        rechannel_pixel(source.shape.type, image_window(&source, column.x, column.y, 1, 1).data,
                        source.shape.channels, image_window(&target, column.x, column.y, 1, 1).data,
                        target.shape.channels);
}

void rechannel(Executor *exec, const Image *source, const Image *target) {
    if (!has_few_channels(exec, source->shape) || !has_few_channels(exec, target->shape))
        return;
    auto ragged = [&](ColumnRange strip) {
        ColumnGrid<1> columns(strip.width, source->shape.height);
        launch(exec, kernel_of<rechannel_pixels>, columns.grid(), columns, strip.of(*source),
               strip.of(*target));
    };
    auto aligned = [&](ColumnRange strip) {
        Image from = strip.of(*source), to = strip.of(*target);
        if (needs_luma(source, target))
            return has_vector_luma(to.shape) ? launch_luma(exec, from, to) : ragged(strip);
        ColumnGrid<SHUFFLE_ROWS> columns(row_bytes(to.shape) / CHUNK_BYTES, to.shape.height);
        launch(exec, kernel_of<shuffle_chunks>, columns.grid(), columns, from, to,
               plan_shuffles(from.shape, to.shape));
    };
    split_by_alignment({source, target}, aligned, ragged);
}

} // namespace

const RechannelKernels rechannel_gpu = {rechannel};
