// How every kernel is launched. Include the C headers of a .cu file inside extern "C".
#pragma once

#include <cuda_runtime.h>

extern "C" {
#include "gpu/stream.h"
}

constexpr unsigned WARP_LANES = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;
// What a block gets without asking. Turing allows 64 KiB at most.
constexpr size_t DEFAULT_SHARED_BYTES = 48 << 10;

// Grids are one-dimensional, since y and z stop at 65535 blocks and tall images need more.
struct Grid {
    size_t blocks;
    unsigned threads;
    size_t shared_bytes = 0;
};

// Does nothing while counting or after a failure.
template <typename... Parameters, typename... Arguments>
void launch(Executor *exec, void (*kernel)(Parameters...), Grid grid, Arguments... arguments) {
    if (!exec_is_live(exec) || grid.blocks == 0)
        return;
    cudaError_t status = grid.blocks <= INT32_MAX ? cudaSuccess : cudaErrorInvalidConfiguration;
    if (status == cudaSuccess && grid.shared_bytes > DEFAULT_SHARED_BYTES)
        status = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      static_cast<int>(grid.shared_bytes));
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
    config.blockDim = dim3(grid.threads);
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = exec->stream->handle;
    if (status == cudaSuccess)
        status = cudaLaunchKernelEx(&config, kernel, arguments...);
    gpu_check(status, "launch a kernel", exec->report);
}

// For sizing grids only: scratch sizes must follow from shapes, since counting needs no GPU.
inline unsigned multiprocessors(const Executor *exec) {
    return exec->stream ? exec->stream->multiprocessors : 1;
}

#ifdef __CUDACC__
// The Grid's shared_bytes, aligned to 16.
template <typename T>
__device__ __forceinline__ T *dynamic_shared() {
    extern __shared__ uint4 dynamic_shared_memory[];
    return reinterpret_cast<T *>(dynamic_shared_memory);
}
#endif

template <size_t N>
struct Constant {
    static constexpr size_t value = N;
};

// Calls `body` with the Constant among `Choices` that equals `value`; false if there is none.
template <size_t... Choices, typename Body>
bool with_constant(size_t value, Body body) {
    return ((value == Choices && (body(Constant<Choices>{}), true)) || ...);
}
