// Scans along x and along y. Each reads and writes the image once, and needs no scratch memory.
#pragma once

#include "gpu/scan_chunk.cuh"

// A warp walks along each row.
template <typename C>
__global__ void __launch_bounds__(256, 4) scan_rows(ScanJob job, size_t chunks, unsigned ahead) {
    size_t y = warp_in_grid();
    if (y >= job.source.shape.height)
        return;
    ChunkScanner<C> scanner(job.source.shape.channels);
    Running<C> left;
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        typename C::Term terms[BATCH];
        if (ahead)
            prefetch_chunk(job.source, y, chunk + ahead);
        load_terms<C>(job.coding, chunk_batch(job.source, y, chunk), terms);
        typename C::Term total = scanner.scan(terms);
        scanner.finish(job.coding, chunk_batch(job.target, y, chunk), left.total);
        left.add(total);
    }
}

template <typename C>
void scan_along_x(Executor *exec, const ScanJob &job) {
    launch(exec, scan_rows<C>, grid_of_warps<C>(job.source.shape.height, 4u), job,
           chunks_per_row(job.source.shape), 0u);
}

// A block walks down a strip of columns. There are too few columns to fill the device with a thread
// each, so several threads share one: each takes a batch of rows, and they exchange their totals.
template <typename C>
__global__ void __launch_bounds__(1024, 1) scan_columns(ScanJob job, unsigned strip) {
    using Term = typename C::Term;
    unsigned place = threadIdx.x % strip, layer = threadIdx.x / strip, layers = blockDim.x / strip;
    size_t column = size_t{blockIdx.x} * strip + place;
    size_t height = job.source.shape.height;
    bool is_inside = column < row_samples(job.source.shape);
    Running<C> above;
    unsigned turn = 0; // two sets of totals in turn save a second barrier
    for (size_t top = 0; top < height; top += layers * BATCH, turn ^= blockDim.x) {
        size_t y = min_size(top + layer * BATCH, height);
        unsigned rows = is_inside ? static_cast<unsigned>(min_size(height - y, BATCH)) : 0;
        Term terms[BATCH];
        load_terms<C>(job.coding,
                      Strided{{image_row(&job.source, y), column, rows}, job.source.pitch}, terms);
        unrolled<BATCH - 1>([&](unsigned i) { terms[i + 1] = C::combine(terms[i], terms[i + 1]); });

        Term *totals = dynamic_shared<Term>() + turn + place, before = 0, total = 0;
        totals[layer * strip] = terms[BATCH - 1];
        __syncthreads();
#pragma unroll 4
        for (unsigned other = 0; other < layers; other++) {
            if (other == layer)
                before = C::combine(above.total, total);
            total = C::combine(total, totals[other * strip]);
        }
        above.add(total);
        unrolled([&](unsigned i) { terms[i] = C::combine(before, terms[i]); });
        store_terms<C>(job.coding,
                       Strided{{image_row(&job.target, y), column, rows}, job.target.pitch}, terms);
    }
}

template <typename C>
void scan_along_y(Executor *exec, const ScanJob &job) {
    unsigned strip = 64u;
    unsigned threads = strip * unsigned(min_size(8u, divide_up(job.source.shape.height, BATCH)));
    launch(exec, scan_columns<C>,
           {divide_up(row_samples(job.source.shape), strip), threads,
            2 * threads * sizeof(typename C::Term)},
           job, strip);
}
