// Scans and reductions across a warp and across a block, for any associative operator.
//
// Every thread of the warp, or of the block, must make the call, and blocks are whole warps.
// The order of operations is fixed, so floating-point results repeat from run to run.
// With a `stride`, lanes that far apart form one sequence, as the channels of a row do.
#pragma once

#include "gpu/launch.cuh"

struct Plus {
    template <typename T>
    __device__ __forceinline__ T operator()(T a, T b) const {
        return a + b;
    }
};

struct Greater {
    template <typename T>
    __device__ __forceinline__ T operator()(T a, T b) const {
        return a > b ? a : b;
    }
};

template <typename T>
struct Prefix {
    T before; // all that precedes the caller
    T total;
};

// Inclusive.
template <typename T, typename Operator>
__device__ __forceinline__ T warp_scan(T value, Operator combine, unsigned stride = 1) {
    unsigned lane = threadIdx.x % WARP_LANES;
#pragma unroll
    for (unsigned step = 1; step < WARP_LANES; step *= 2) {
        T earlier = __shfl_up_sync(ALL_LANES, value, step * stride % WARP_LANES);
        if (lane >= step * stride)
            value = combine(earlier, value);
    }
    return value;
}

// After warp_scan: the total of sequence `which`, were the sequences to go on into another warp's
// worth of lanes and be numbered from there.
template <typename T>
__device__ __forceinline__ T warp_total(T scanned, unsigned stride = 1, unsigned which = 0) {
    return __shfl_sync(ALL_LANES, scanned, static_cast<int>(WARP_LANES - stride + which));
}

// Scans one value a warp and sequence, which each lane passes for sequence `which`, its lane modulo
// `stride`. `shared` holds `stride` values a warp; synchronise before using it again.
template <typename T, typename Operator>
__device__ __forceinline__ Prefix<T> scan_across_warps(T value, Operator combine, T identity,
                                                       T *shared, unsigned stride = 1,
                                                       unsigned which = 0) {
    unsigned warp = threadIdx.x / WARP_LANES;
    if (threadIdx.x % WARP_LANES < stride)
        shared[warp * stride + which] = value;
    __syncthreads();
    Prefix<T> prefix = {identity, identity};
    for (unsigned other = 0; other < blockDim.x / WARP_LANES; other++) {
        if (other == warp)
            prefix.before = prefix.total;
        prefix.total = combine(prefix.total, shared[other * stride + which]);
    }
    return prefix;
}

// Exclusive, over one value a thread. `shared` holds a value a warp; synchronise before reusing it.
template <typename T, typename Operator>
__device__ __forceinline__ Prefix<T> block_scan(T value, Operator combine, T identity, T *shared) {
    T scanned = warp_scan(value, combine);
    T earlier_lanes = __shfl_up_sync(ALL_LANES, scanned, 1);
    Prefix<T> prefix = scan_across_warps(warp_total(scanned), combine, identity, shared);
    if (threadIdx.x % WARP_LANES != 0)
        prefix.before = combine(prefix.before, earlier_lanes);
    return prefix;
}
