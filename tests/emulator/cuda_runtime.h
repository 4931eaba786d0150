// Stands in for CUDA's C++ language extensions: qualifiers, vector types and launches.
#pragma once

#include <math.h>
#include <string.h>
#include <type_traits>

#include "emulator.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
// One block runs at a time.
#define __shared__ static
#define __builtin_assume(condition) ((condition) ? (void)0 : emulated_trap("false assumption"))

#define DEFINE_VECTORS(name, T)                                                                    \
    struct alignas(2 * sizeof(T)) name##2 {                                                        \
        T x, y;                                                                                    \
    };                                                                                             \
    struct name##3 {                                                                               \
        T x, y, z;                                                                                 \
    };                                                                                             \
    struct alignas(sizeof(T) < 8 ? 4 * sizeof(T) : 16) name##4 {                                   \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name##2 make_##name##2(T x, T y) {                                                      \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##3 make_##name##3(T x, T y, T z) {                                                 \
        return {x, y, z};                                                                          \
    }                                                                                              \
    inline name##4 make_##name##4(T x, T y, T z, T w) {                                            \
        return {x, y, z, w};                                                                       \
    }
DEFINE_VECTORS(char, signed char)
DEFINE_VECTORS(uchar, unsigned char)
DEFINE_VECTORS(short, short)
DEFINE_VECTORS(ushort, unsigned short)
DEFINE_VECTORS(int, int)
DEFINE_VECTORS(uint, unsigned)
DEFINE_VECTORS(longlong, long long)
DEFINE_VECTORS(ulonglong, unsigned long long)
DEFINE_VECTORS(float, float)
DEFINE_VECTORS(double, double)
#undef DEFINE_VECTORS

template <typename To, typename From>
To emulated_bits(From value) {
    To bits{};
    memcpy(static_cast<void *>(&bits), &value,
           sizeof bits < sizeof value ? sizeof bits : sizeof value);
    return bits;
}

// Keeps a parameter out of template deduction, so that its argument converts as in an overload.
template <typename T>
using Converted = typename std::remove_cv<T>::type;

template <typename T>
T *dynamic_shared() {
    return static_cast<T *>(emulated_shared_memory);
}

// Grids have one dimension.
struct dim3 {
    unsigned x;
    dim3(unsigned size = 1) : x(size) {
    }
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
};

enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize,
};

template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *, cudaFuncAttribute, int shared_bytes) {
    constexpr int turing_limit = 64 << 10;
    return shared_bytes <= turing_limit ? cudaSuccess : cudaErrorInvalidValue;
}

struct cudaFuncAttributes {};

template <typename Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *, Kernel *) {
    return emulated_load_kernel();
}

template <typename... Parameters>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Converted<Parameters>... arguments) {
    auto call = [=] { kernel(arguments...); };
    using Call = decltype(call);
    static_assert(sizeof call <= 4096 + sizeof kernel, "a kernel takes 4 KiB of arguments");
    static_assert(std::is_trivially_copyable_v<Call> && alignof(Call) <= alignof(max_align_t));
    EmulatedGrid grid = {config->gridDim.x, config->blockDim.x, config->dynamicSmemBytes,
                         [](const void *copy) { (*static_cast<const Call *>(copy))(); }};
    return emulated_launch(grid, &call, sizeof call, config->stream);
}
