#include "gpu/block_scan.cuh"
#include "gpu/columns.cuh"

extern "C" {
#include "kernels/extremes.h"
}

namespace {

using OrderedKey = unsigned long long;
constexpr unsigned ROWS = 8;

// Every thread of the block must call this. Few blocks find a new extreme, so most are spared the
// atomics.
__device__ __forceinline__ void publish(Extremes found, Extremes *all) {
    __shared__ OrderedKey shared[2][COLUMN_THREADS / WARP_LANES];
    OrderedKey *fields = reinterpret_cast<OrderedKey *>(all);
    const OrderedKey mine[] = {found.not_least, found.greatest};
    if (!__syncthreads_or(mine[0] > __ldcg(fields) || mine[1] > __ldcg(fields + 1)))
        return;
#pragma unroll
    for (unsigned i = 0; i < 2; i++) {
        OrderedKey best = block_scan(mine[i], Greater{}, OrderedKey{0}, shared[i]).total;
        if (threadIdx.x == 0)
            atomicMax(fields + i, best);
    }
}

// Searches samples of 1 or 2 bytes, comparing two at a time as the halves of a word. A one-byte
// sample is put in the top of its half, where it decides the comparison.
template <unsigned BYTES>
__device__ __forceinline__ void search_narrow(unsigned block_index, const ColumnGrid<ROWS> &columns,
                                              const Image &image, Extremes *all) {
    Column column = columns.mine(block_index);
    Chunk chunks[ROWS];
    load_column(chunks, image, column);
    auto signs = static_cast<uint32_t>(repeated_bits(sign_bit(image.shape.type), BYTES));
    uint32_t least[2] = {UINT32_MAX, UINT32_MAX}, greatest[2] = {};
#pragma unroll
    for (unsigned i = 0; i < ROWS * CHUNK_WORDS; i++) {
        if (i / CHUNK_WORDS >= column.rows)
            break;
        uint32_t keys = chunks[i / CHUNK_WORDS].at[i % CHUNK_WORDS] ^ signs;
#pragma unroll
        for (unsigned byte = 0; byte < 2 / BYTES; byte++) {
            unsigned pair = BYTES == 1 ? byte : i % 2;
            least[pair] = __vminu2(least[pair], keys << 8 * byte);
            greatest[pair] = __vmaxu2(greatest[pair], keys << 8 * byte);
        }
    }
    Extremes found = {};
#pragma unroll
    for (unsigned lane = 0; lane < CONVERSION_LANES; lane++) {
        unsigned pair = BYTES == 1 ? 1 - lane % 2 : lane / 2;
        unsigned shift = BYTES == 1 ? lane / 2 * 16 + 8 : lane % 2 * 16;
        if (!is_alpha_sample(image.shape, lane))
            widen_extremes(&found, static_cast<UnsignedOf<BYTES>>(least[pair] >> shift),
                           static_cast<UnsignedOf<BYTES>>(greatest[pair] >> shift));
    }
    publish(found, all);
}

template <typename Word>
__device__ __forceinline__ void search_wide(unsigned block_index, const ColumnGrid<ROWS> &columns,
                                            const Image &image, Extremes *all) {
    constexpr unsigned N = CHUNK_BYTES / sizeof(Word);
    constexpr SampleType REAL = sizeof(Word) == 4 ? SAMPLE_F32 : SAMPLE_F64;
    Column column = columns.mine(block_index);
    Pack<Word, N> packs[ROWS];
    load_column(packs, image, column);
    bool is_float = sample_is_float(image.shape.type);
    auto sign = static_cast<Word>(sign_bit(image.shape.type));
    auto exponent =
        static_cast<Word>(REAL == SAMPLE_F32 ? bits_of_f32(INFINITY) : bits_of_f64(INFINITY));
    Word not_least = 0, greatest = 0;
#pragma unroll
    for (unsigned i = 0; i < N; i++) {
        unsigned rows = is_alpha_sample(image.shape, column.x * N + i) ? 0 : column.rows;
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++) {
            Word bits = packs[row].at[i];
            Word key = is_float ? static_cast<Word>(order_key(REAL, bits)) : bits ^ sign;
            if (row < rows && !(is_float && (bits & exponent) == exponent)) {
                not_least = max(not_least, ~key);
                greatest = max(greatest, key);
            }
        }
    }
    Extremes found = {};
    widen_extremes(&found, ~not_least, greatest);
    publish(found, all);
}

// Searches one sample at a time. It handles ragged edges.
__device__ __forceinline__ void search_samples(unsigned block_index,
                                               const ColumnGrid<ROWS> &columns, const Image &image,
                                               Extremes *all) {
    Column column = columns.mine(block_index);
    Extremes found = {};
    for (unsigned row = 0; row < column.rows; row++)
        cover_sample(&found, image.shape, image_row(&image, column.y + row), column.x);
    publish(found, all);
}

void find(Executor *exec, const Image *image, Extremes *extremes) {
    size_t bytes = sample_bytes(image->shape.type);
    auto search = [&](auto kernel, size_t unit_bytes) {
        return [=](ColumnRange strip) {
            Image part = strip.of(*image);
            ColumnGrid<ROWS> columns(row_bytes(part.shape) / unit_bytes, part.shape.height);
            launch(exec, kernel, columns.grid(), columns, part, extremes);
        };
    };
    auto aligned = bytes == 1   ? kernel_of<search_narrow<1>>
                   : bytes == 2 ? kernel_of<search_narrow<2>>
                   : bytes == 4 ? kernel_of<search_wide<uint32_t>>
                                : kernel_of<search_wide<uint64_t>>;
    split_by_alignment({image}, search(aligned, CHUNK_BYTES),
                       search(kernel_of<search_samples>, bytes));
}

} // namespace

const ExtremesKernels extremes_gpu = {find};
