// How every kernel is launched. A kernel is written as a device function whose first parameter is
// the index of its block, counted within one executor's launch. kernel_of gives it two entry
// points. One takes a single executor's arguments directly. The other finds them in a table, so
// that one launch serves a whole batch.
//
// Include the C headers of a .cu file inside extern "C".
#pragma once

#include <cuda_runtime.h>
#include <type_traits>

extern "C" {
#include "gpu/stream.h"
}

constexpr unsigned WARP_LANES = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;
// A block gets this much shared memory without asking for it. Turing allows 64 KiB at most. A
// kernel that asks for more must always ask for the same amount, since the allowance is shared by
// all threads that launch it.
constexpr size_t DEFAULT_SHARED_BYTES = 48 << 10;

// Grids are one-dimensional, since y and z stop at 65535 blocks and tall images need more.
struct Grid {
    size_t blocks;
    unsigned threads;
    size_t shared_bytes = 0;
};

template <typename... Parameters>
struct Arguments {
    template <auto BODY, typename... Earlier>
    __device__ __forceinline__ void pass_to(const Earlier &...earlier) const {
        BODY(earlier...);
    }
};

template <typename First, typename... Rest>
struct Arguments<First, Rest...> {
    First first;
    Arguments<Rest...> rest;

    explicit Arguments(const First &first, const Rest &...rest) : first(first), rest(rest...) {
    }

    template <auto BODY, typename... Earlier>
    __device__ __forceinline__ void pass_to(const Earlier &...earlier) const {
        rest.template pass_to<BODY>(earlier..., first);
    }
};

template <typename... Parameters>
Arguments<std::decay_t<Parameters>...> arguments_of(void (*)(unsigned, Parameters...));

// A multiprocessor holds 2048 threads only on the GPUs for data centres.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ / 100 == 9 ||                 \
    __CUDA_ARCH__ == 1000 || __CUDA_ARCH__ == 1030
#define MAX_RESIDENT_THREADS 2048
#elif __CUDA_ARCH__ < 800
#define MAX_RESIDENT_THREADS 1024
#else
#define MAX_RESIDENT_THREADS 1536
#endif
#define BOUNDS(threads, resident)                                                                  \
    __launch_bounds__(threads, (resident) * (threads) > MAX_RESIDENT_THREADS                       \
                                   ? MAX_RESIDENT_THREADS / (threads)                              \
                                   : (resident))

template <auto BODY, unsigned THREADS, unsigned RESIDENT, typename Own>
__global__ void BOUNDS(THREADS, RESIDENT) enter_one(const __grid_constant__ Own own) {
    own.template pass_to<BODY>(unsigned{blockIdx.x});
}

template <auto BODY, unsigned THREADS, unsigned RESIDENT, typename Own>
__global__ void BOUNDS(THREADS, RESIDENT)
    enter_many(const Own *__restrict__ table, const unsigned *__restrict__ ends,
               unsigned executor_count) {
    unsigned executor = 0, first_block = 0;
    for (unsigned step = 1u << (31 - __clz(int(executor_count))); step; step /= 2) {
        unsigned end = ends[min(executor + step, executor_count) - 1];
        if (end <= blockIdx.x)
            executor += step, first_block = end;
    }
    table[executor].template pass_to<BODY>(blockIdx.x - first_block);
}
#undef BOUNDS

template <typename... Parameters, typename... Given>
cudaError_t enqueue_kernel(void (*entry)(Parameters...), Grid grid, cudaStream_t stream,
                           const Given &...given) {
    cudaError_t status =
        grid.shared_bytes <= DEFAULT_SHARED_BYTES
            ? cudaSuccess
            : cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(grid.shared_bytes));
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
    config.blockDim = dim3(grid.threads);
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = stream;
    return status == cudaSuccess ? cudaLaunchKernelEx(&config, entry, given...) : status;
}

template <typename Own>
struct Kernel {
    cudaError_t (*launch_one)(Grid grid, cudaStream_t stream, const Own &own);
    int (*launch_many)(const MergedLaunch *merged);
};

template <auto BODY, unsigned THREADS, unsigned RESIDENT>
struct Entries {
    using Own = decltype(arguments_of(BODY));
    static_assert(std::is_trivially_copyable_v<Own> && alignof(Own) <= 16);

    static cudaError_t launch_one(Grid grid, cudaStream_t stream, const Own &own) {
        return enqueue_kernel(enter_one<BODY, THREADS, RESIDENT, Own>, grid, stream, own);
    }

    static int launch_many(const MergedLaunch *merged) {
        return enqueue_kernel(enter_many<BODY, THREADS, RESIDENT, Own>,
                              {merged->blocks, merged->threads, merged->shared_bytes},
                              merged->stream, static_cast<const Own *>(merged->arguments),
                              merged->ends, merged->executor_count);
    }
};

// A block has at most THREADS threads. RESIDENT blocks should fit on a multiprocessor at once; 0
// leaves that to the compiler.
template <auto BODY, unsigned THREADS = 256, unsigned RESIDENT = 0,
          typename Of = Entries<BODY, THREADS, RESIDENT>>
constexpr Kernel<typename Of::Own> kernel_of = {Of::launch_one, Of::launch_many};

// Does nothing while counting or after a failure.
template <typename Own, typename... Given>
void launch(Executor *exec, Kernel<Own> kernel, Grid grid, const Given &...given) {
    if (!exec_is_live(exec) || grid.blocks == 0)
        return;
    Own own(given...);
    if (grid.blocks > INT32_MAX) {
        gpu_check(cudaErrorInvalidConfiguration, "launch a kernel", exec->report);
    } else if (exec->commands) {
        GpuCommand command = {COMMAND_LAUNCH,
                              unsigned(grid.blocks),
                              grid.threads,
                              unsigned(grid.shared_bytes),
                              {kernel.launch_many},
                              0,
                              0};
        commands_add(exec->commands, &exec->commands->queue, command, &own, sizeof own,
                     exec->report);
    } else {
        gpu_check(kernel.launch_one(grid, exec->stream->handle, own), "launch a kernel",
                  exec->report);
    }
}

// Use this only to size grids. Scratch sizes must follow from shapes alone, since counting runs
// without a GPU.
inline unsigned multiprocessors(const Executor *exec) {
    return exec->stream ? exec->stream->multiprocessors : 1;
}

#ifdef __CUDACC__
// Returns the block's dynamic shared memory, which has the Grid's shared_bytes and is aligned to
// 16.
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

// Calls `body` with the Constant among `Choices` that equals `value`. Returns false if there is
// none.
template <size_t... Choices, typename Body>
bool with_constant(size_t value, Body body) {
    return ((value == Choices && (body(Constant<Choices>{}), true)) || ...);
}
