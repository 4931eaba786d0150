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
    T before; // the total of all values before the caller's
    T total;
};

// Returns the inclusive scan of one value per lane.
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

// Returns the total of one sequence from the results of warp_scan. `which` numbers the sequences as
// if they continued into a following warp, where 0 is the sequence of that warp's first lane.
template <typename T>
__device__ __forceinline__ T warp_total(T scanned, unsigned stride = 1, unsigned which = 0) {
    return __shfl_sync(ALL_LANES, scanned, static_cast<int>(WARP_LANES - stride + which));
}

// Scans one value per warp and sequence across the block. Each lane passes the value of sequence
// `which`, which is its lane number modulo `stride`. `shared` holds `stride` values per warp;
// synchronise before using it again.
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

// Returns the exclusive scan of one value per thread. `shared` holds one value per warp;
// synchronise before using it again.
template <typename T, typename Operator>
__device__ __forceinline__ Prefix<T> block_scan(T value, Operator combine, T identity, T *shared) {
    T scanned = warp_scan(value, combine);
    T earlier_lanes = __shfl_up_sync(ALL_LANES, scanned, 1);
    Prefix<T> prefix = scan_across_warps(warp_total(scanned), combine, identity, shared);
    if (threadIdx.x % WARP_LANES != 0)
        prefix.before = combine(prefix.before, earlier_lanes);
    return prefix;
}
