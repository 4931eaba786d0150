#include "gpu/block_scan.cuh"
#include "gpu/columns.cuh"

extern "C" {
#include "core/kernels/extremes.h"
}

namespace {

using Key = unsigned long long;
constexpr unsigned ROWS = 8;

// The whole block calls this. Few blocks find a new extreme, so most are spared the atomics.
__device__ __forceinline__ void publish(Extremes found, Extremes *all) {
    __shared__ Key shared[2][COLUMN_THREADS / WARP_LANES];
    Key *fields = reinterpret_cast<Key *>(all);
    const Key mine[] = {found.not_least, found.greatest};
    if (!__syncthreads_or(mine[0] > __ldcg(fields) || mine[1] > __ldcg(fields + 1)))
        return;
#pragma unroll
    for (unsigned i = 0; i < 2; i++) {
        Key best = block_scan(mine[i], Greater{}, Key{0}, shared[i]).total;
        if (threadIdx.x == 0)
            atomicMax(fields + i, best);
    }
}

// Bits are unsigned integers as wide as the samples, of which a thread takes N in each row.
template <typename Bits, unsigned N>
__global__ void search_packs(Columns<ROWS> columns, Image image, Extremes *all) {
    using Word = decltype(Bits{} + 0u);
    constexpr unsigned LANES = N < CONVERSION_LANES ? N : unsigned{CONVERSION_LANES};
    constexpr SampleType REAL = sizeof(Bits) == 4 ? SAMPLE_F32 : SAMPLE_F64;
    Column column = columns.mine();
    Pack<Bits, N> packs[ROWS];
    load_column(packs, image, column);
    bool is_float = sizeof(Bits) >= 4 && sample_is_float(image.shape.type);
    auto sign = static_cast<Word>(sign_bit(image.shape.type));
    Word not_least[LANES] = {}, greatest[LANES] = {};
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++) {
        if (row >= column.rows)
            break;
#pragma unroll
        for (unsigned i = 0; i < N; i++) {
            Word bits = packs[row].at[i];
            Word key = is_float ? static_cast<Word>(order_key(REAL, bits)) : bits ^ sign;
            if (!is_float || bits_are_finite(REAL, bits)) {
                not_least[i % LANES] = max(not_least[i % LANES], ~key);
                greatest[i % LANES] = max(greatest[i % LANES], key);
            }
        }
    }
    Extremes found = {};
#pragma unroll
    for (unsigned lane = 0; lane < LANES; lane++)
        if (!is_alpha_sample(image.shape, column.x * N + lane))
            widen_extremes(&found, ~not_least[lane], greatest[lane]);
    publish(found, all);
}

template <typename Bits, unsigned N>
void search(Executor *exec, const Image &image, Extremes *extremes) {
    Columns<ROWS> columns(row_samples(image.shape) / N, image.shape.height);
    launch(exec, search_packs<Bits, N>, columns.grid(), columns, image, extremes);
}

void find(Executor *exec, const Image *image, Extremes *extremes) {
    with_constant<1, 2, 4, 8>(sample_bytes(image->shape.type), [&](auto bytes) {
        using Bits = UnsignedOf<decltype(bytes)::value>;
        split_by_alignment(
            {image},
            [&](Strip strip) {
                search<Bits, CHUNK_BYTES / sizeof(Bits)>(exec, strip.of(*image), extremes);
            },
            [&](Strip strip) { search<Bits, 1>(exec, strip.of(*image), extremes); });
    });
}

} // namespace

const ExtremesKernels extremes_gpu = {find};
