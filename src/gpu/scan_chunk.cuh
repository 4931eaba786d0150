// One warp scans one chunk of a row.
//
// Memory wants neighbouring lanes on neighbouring samples; a scan wants each lane on a run of one
// channel, which it can add up alone. So a chunk passes through shared memory between the two
// layouts, and the lanes exchange only the totals of their runs.
#pragma once

#include "gpu/scan_terms.cuh"

// The length of a run is odd, so that the runs start in different banks.
constexpr unsigned RUN_PIXELS = BATCH + 1;
constexpr unsigned CHUNK_SLOTS = RUN_PIXELS * WARP_LANES;

// With three channels two lanes have no run.
SHARED_INLINE unsigned lanes_with_runs(size_t channels) {
    return channels == 3 ? 30 : WARP_LANES;
}

SHARED_INLINE unsigned chunk_samples(size_t channels) {
    return BATCH * lanes_with_runs(channels);
}

SHARED_INLINE size_t chunks_per_row(Shape shape) {
    return divide_up(row_samples(shape), chunk_samples(shape.channels));
}

template <typename C>
Grid grid_of_warps(size_t warps, unsigned warps_per_block, unsigned chunks_held = 1) {
    return {divide_up(warps, warps_per_block), warps_per_block * WARP_LANES,
            warps_per_block * chunks_held * CHUNK_SLOTS * sizeof(typename C::Term)};
}

__device__ __forceinline__ size_t warp_in_grid(unsigned block_index) {
    return size_t{block_index} * (blockDim.x / WARP_LANES) + threadIdx.x / WARP_LANES;
}

// The samples of a row that a warp takes at once.
struct RowChunk {
    size_t start;
    unsigned samples;

    __device__ __forceinline__ RowChunk(const ScanJob &job, size_t index) {
        unsigned most = chunk_samples(job.source.shape.channels);
        start = index * most;
        samples = static_cast<unsigned>(min_size(job.row_length - start, most));
    }

    // Returns the calling lane's samples, when `lanes` lanes take samples in turn.
    __device__ __forceinline__ RowBatch batch(const Image &image, size_t y,
                                              unsigned lanes = WARP_LANES) const {
        unsigned lane = threadIdx.x % WARP_LANES;
        return {image_row(&image, y), start + lane,
                lane < lanes ? (samples + lanes - 1 - lane) / lanes : 0};
    }

    // Brings the chunk into the L2 cache, where it lasts only a few microseconds among the writes.
    __device__ __forceinline__ void prefetch_row(const ScanJob &job, size_t y) const {
        unsigned offset = threadIdx.x % WARP_LANES * 64;
        if (offset < samples * job.source_bytes)
            prefetch(image_row(&job.source, y) + start * job.source_bytes + offset);
    }
};

// With three channels only 30 lanes load, so that each stays on one channel. Calls `body` with a
// batch whose stride is `lanes`, as a constant.
template <typename Body>
__device__ __forceinline__ void with_stride(RowBatch batch, unsigned lanes, Body body) {
    if (lanes == WARP_LANES)
        body(batch);
    else
        body(RowBatchOf<30>{batch.row, batch.first, batch.count});
}

// Where a lane passes or gets one term, its channel is the lane's number modulo the channel count.
template <typename C>
struct ChunkScanner {
    using Term = typename C::Term;
    unsigned channels, lane, channel;
    Term *slots;

    __device__ __forceinline__ explicit ChunkScanner(size_t channel_count, unsigned chunks_held = 1)
        : channels(static_cast<unsigned>(channel_count)), lane(threadIdx.x % WARP_LANES),
          channel(modulo_channels(lane)),
          slots(dynamic_shared<Term>() + threadIdx.x / WARP_LANES * chunks_held * CHUNK_SLOTS) {
    }

    __device__ __forceinline__ unsigned modulo_channels(unsigned value) const {
        return channels == 3 ? value % 3 : value & (channels - 1);
    }

    __device__ __forceinline__ Term scan_lanes(Term value) const {
        return warp_scan(value, typename C::Operator{}, channels);
    }

    __device__ __forceinline__ Term total_of_scanned(Term scanned) const {
        // The last three lanes hold channels 2, 0 and 1.
        return warp_total(scanned, channels, channels == 3 ? (channel + 1) % 3 : channel);
    }

    __device__ __forceinline__ Term total_of_lanes(Term value) const {
#if __CUDA_ARCH__ >= 800
        if constexpr (!C::IS_WIDE)
            if (channels == 1)
                return C::IS_KEY ? __reduce_max_sync(ALL_LANES, value)
                                 : __reduce_add_sync(ALL_LANES, value);
#endif
        return total_of_scanned(scan_lanes(value));
    }

    // A constant stride puts the offsets into the instructions, instead of a register each.
    template <typename Body>
    __device__ __forceinline__ void for_run(Body body) const {
        Term *run = slots + (lane - channel) * RUN_PIXELS + channel;
        unrolled<MAX_CHANNELS>([&](unsigned last) {
            if (channels == last + 1 && lane < lanes_with_runs(last + 1))
                unrolled<RUN_PIXELS>([&](unsigned i) { body(i, run[i * (last + 1)]); });
        });
    }

    // Stores terms in shared memory, when `LANES` lanes loaded them in turn.
    template <unsigned LANES>
    __device__ __forceinline__ void hold(const Term (&terms)[BATCH]) const {
        if (lane >= LANES)
            return;
        unrolled([&](unsigned i) { slots[i * LANES + lane] = terms[i]; });
        slots[BATCH * LANES + lane] = 0;
    }

    // Scans the chunk, starting from `start`, and keeps the results for `finish`. Returns the
    // chunk's own total.
    __device__ __forceinline__ Term scan(const Term (&terms)[BATCH], Term start = 0) const {
        hold<WARP_LANES>(terms);
        __syncwarp();
        return scan_held(start);
    }

    __device__ __forceinline__ Term scan_held(Term start) const {
        Term running[RUN_PIXELS] = {};
        for_run([&](unsigned i, Term &slot) { running[i] = slot; });
        unrolled([&](unsigned i) { running[i + 1] = C::combine(running[i], running[i + 1]); });
        Term scanned = scan_lanes(running[BATCH]);
        Term before = __shfl_up_sync(ALL_LANES, scanned, channels);
        before = lane < channels ? start : C::combine(start, before);
        unrolled<RUN_PIXELS>([&](unsigned i) { running[i] = C::combine(before, running[i]); });
        for_run([&](unsigned i, Term &slot) { slot = running[i]; });
        __syncwarp();
        return total_of_scanned(scanned);
    }

    // Writes the results, combined with `before`. That is the total of all that precedes them, in
    // the accumulator type of the whole image.
    template <typename Whole>
    __device__ __forceinline__ void finish(const ScanCoding &coding, RowBatch batch,
                                           typename Whole::Term before) const {
        // A lane's samples are 32 apart, so their channels repeat every third.
        typename Whole::Term offsets[3] = {before}, results[BATCH];
        for (unsigned i = 1; i < 3; i++)
            offsets[i] = __shfl_sync(ALL_LANES, before, modulo_channels(i * WARP_LANES + lane));
        unrolled([&](unsigned i) {
            results[i] =
                Whole::combine(offsets[i % 3], widened<Whole>(slots[i * WARP_LANES + lane]));
        });
        store_terms<Whole>(coding, batch, results);
    }

    // Writes the results as they are. Use it when `start` already covered all that precedes the
    // chunk.
    __device__ __forceinline__ void finish(const ScanCoding &coding, RowBatch batch) const {
        Term results[BATCH];
        unrolled([&](unsigned i) { results[i] = slots[i * WARP_LANES + lane]; });
        store_terms<C>(coding, batch, results);
    }
};
