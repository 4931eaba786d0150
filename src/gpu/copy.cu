#include "gpu/packs.cuh"

namespace {

constexpr unsigned THREADS = 256, CHUNKS_PER_THREAD = 4;
constexpr size_t BLOCK_BYTES = size_t{THREADS} * CHUNKS_PER_THREAD * CHUNK_BYTES;

// A block takes part of one row. If there is no source, it writes `fill`.
__device__ __forceinline__ void copy_bytes(unsigned block_index, const RowCopy &copy,
                                           unsigned blocks_per_row, unsigned fill) {
    size_t y = block_index / blocks_per_row, x = block_index % blocks_per_row * BLOCK_BYTES;
    auto bytes = unsigned(min_size(copy.bytes_per_row - x, BLOCK_BYTES));
    uint8_t *to = copy.target + y * copy.target_pitch + x;
    const uint8_t *from = copy.source ? copy.source + y * copy.source_pitch + x : nullptr;
    unsigned chunks = (uintptr_t(to) | uintptr_t(from)) % CHUNK_BYTES ? 0 : bytes / CHUNK_BYTES;
    uint4 held[CHUNKS_PER_THREAD];
#pragma unroll
    for (unsigned i = 0, chunk = threadIdx.x; i < CHUNKS_PER_THREAD; i++, chunk += THREADS)
        held[i] = from && chunk < chunks ? reinterpret_cast<const uint4 *>(from)[chunk]
                                         : uint4{fill, fill, fill, fill};
#pragma unroll
    for (unsigned i = 0, chunk = threadIdx.x; i < CHUNKS_PER_THREAD; i++, chunk += THREADS)
        if (chunk < chunks)
            reinterpret_cast<uint4 *>(to)[chunk] = held[i];
    for (unsigned i = chunks * CHUNK_BYTES + threadIdx.x; i < bytes; i += THREADS)
        to[i] = from ? from[i] : uint8_t(fill);
}

void launch_copy(Executor *exec, const RowCopy &copy, uint8_t fill) {
    size_t blocks_per_row = divide_up(copy.bytes_per_row, BLOCK_BYTES);
    launch(exec, kernel_of<copy_bytes>, {blocks_per_row * copy.rows, THREADS}, copy,
           unsigned(blocks_per_row), fill * 0x01010101u);
}

} // namespace

void gpu_copy_by_kernel(Executor *exec, const RowCopy *copy) {
    launch_copy(exec, *copy, 0);
}

void gpu_set_by_kernel(Executor *exec, void *target, uint8_t value, size_t bytes) {
    launch_copy(exec, {static_cast<uint8_t *>(target), nullptr, 0, 0, bytes, 1}, value);
}
