// Scans along x and along y. Each reads and writes the image once, and needs no scratch memory.
#pragma once

#include "gpu/scan_chunk.cuh"

constexpr unsigned ROWS_PER_BLOCK = 2;

// A warp walks along each row.
template <typename C>
__device__ __forceinline__ void scan_rows(unsigned block_index, const ScanJob &job, size_t chunks) {
    size_t y = warp_in_grid(block_index);
    if (y >= job.source.shape.height)
        return;
    ChunkScanner<C> scanner(job.source.shape.channels);
    RunningTotal<C> left;
    for (size_t index = 0; index < chunks; index++) {
        RowChunk chunk(job, index);
        typename C::Term terms[BATCH];
        // Only one-byte samples need a prefetch, since wider samples keep enough bytes in flight.
        if (job.source_bytes == 1 && index + 1 < chunks)
            RowChunk(job, index + 1).prefetch_row(job, y);
        load_terms<C>(job.coding, chunk.batch(job.source, y), terms);
        left.add(scanner.scan(terms, left.total));
        scanner.finish(job.coding, chunk.batch(job.target, y));
    }
}

template <typename C>
void scan_along_x(Executor *exec, const ScanJob &job) {
    launch(exec, kernel_of<scan_rows<C>, ROWS_PER_BLOCK * WARP_LANES, 16>,
           grid_of_warps<C>(job.source.shape.height, ROWS_PER_BLOCK), job,
           chunks_per_row(job.source.shape));
}

constexpr unsigned STRIP_THREADS = 256;
constexpr unsigned PREFETCH_STEPS = 2;

// A block walks down a strip of columns. There are too few columns to fill the device with a thread
// each, so several layers of threads share them: each takes a batch of rows, and they exchange
// their totals. Even then, few warps are resident, so each loads a step ahead.
template <typename C>
__device__ __forceinline__ void scan_columns(unsigned block_index, const ScanJob &job,
                                             unsigned layers) {
    using Term = typename C::Term;
    __shared__ Term shared[2 * STRIP_THREADS]; // double-buffered, which saves a barrier
    unsigned strip = blockDim.x / layers, strip_column = threadIdx.x % strip,
             layer = threadIdx.x / strip;
    unsigned step = layers * BATCH, first = layer * BATCH, turn = 0;
    size_t column = size_t{block_index} * strip + strip_column;
    bool is_inside = column < job.row_length;
    auto batch_rows = [&](int64_t rows_left) {
        int64_t own = is_inside ? rows_left - first : 0;
        return static_cast<unsigned>(own < 0 ? 0 : own < BATCH ? own : BATCH);
    };
    auto height = static_cast<int64_t>(job.source.shape.height);
    ColumnBatch from = {{image_row(&job.source, first), column, batch_rows(height)},
                        job.source.pitch};
    ColumnBatch to = {{image_row(&job.target, first), column, 0}, job.target.pitch};
    unsigned soon = PREFETCH_STEPS * step + strip_column % BATCH;
    size_t soon_offset = soon * from.step + column * job.source_bytes;

    RunningTotal<C> above;
    Term terms[BATCH], results[BATCH];
    load_terms<C>(job.coding, from, terms);
    for (int64_t rows_left = height; rows_left > 0; rows_left -= step, turn ^= STRIP_THREADS) {
        if (is_inside && first + soon < rows_left)
            prefetch(from.row + soon_offset);
        results[0] = terms[0];
        unrolled<BATCH - 1>(
            [&](unsigned i) { results[i + 1] = C::combine(results[i], terms[i + 1]); });
        to.count = from.count;
        from.row += step * from.step;
        from.count = batch_rows(rows_left - step);
        load_terms<C>(job.coding, from, terms);

        Term *totals = shared + turn + strip_column, before = 0, total = 0;
        totals[layer * strip] = results[BATCH - 1];
        __syncthreads();
#pragma unroll 1
        for (unsigned pair = 0; pair < layers; pair += 2)
            unrolled<2>([&](unsigned i) {
                if (pair + i == layer)
                    before = total;
                total = C::combine(total, totals[(pair + i) * strip]);
            });
        before = C::combine(above.total, before);
        above.add(total);
        unrolled([&](unsigned i) { results[i] = C::combine(before, results[i]); });
        store_terms<C>(job.coding, to, results);
        to.row += step * to.step;
    }
}

// Memory prefers wide strips, so layers are added only where columns are few.
template <typename C>
void scan_along_y(Executor *exec, const ScanJob &job) {
    unsigned layers = job.row_length > 32768 ? 2 : job.row_length > 8192 ? 4 : 8;
    launch(exec, kernel_of<scan_columns<C>, STRIP_THREADS, (C::IS_WIDE ? 2 : 4)>,
           {divide_up(job.row_length, STRIP_THREADS / layers), STRIP_THREADS}, job, layers);
}
