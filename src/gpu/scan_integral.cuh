// The scan along both axes, which writes its table once.
//
// A tile is one chunk wide and one band of rows tall, and has one warp. A first pass over the
// source, which is the small side of the traffic, totals each tile's columns and rows. Scanned,
// those small tables tell every tile what lies above it and to its left, so that no tile waits.
#pragma once

#include "gpu/scan_lines.cuh"

struct Tiling {
    size_t chunks, bands;
    unsigned band_rows, ahead;
    Image columns; // a row for each band, as wide as the source
    Image rows;    // a row for each chunk, with a pixel for each row of the source
    Image corners; // a pixel for each tile
};

struct Tile {
    size_t chunk, band, top, bottom;

    __device__ __forceinline__ Tile(const Tiling &tiling, size_t index, size_t height)
        : chunk(index % tiling.chunks), band(index / tiling.chunks), top(band * tiling.band_rows),
          bottom(min_size(top + tiling.band_rows, height)) {
    }
};

template <typename C>
__device__ __forceinline__ typename C::Term &entry(const Image &table, size_t x, size_t y,
                                                   unsigned channel) {
    auto *row = reinterpret_cast<typename C::Term *>(image_row(&table, y));
    return row[x * table.shape.channels + channel];
}

template <typename C>
__global__ void __launch_bounds__(128, 5) total_tiles(ScanJob job, Tiling tiling) {
    using Term = typename C::Term;
    Tile tile(tiling, warp_in_grid(), job.source.shape.height);
    if (tile.band >= tiling.bands)
        return;
    ChunkScanner<C> scanner(job.source.shape.channels);
    // Taking turns among whole pixels' worth of lanes keeps each lane on one channel.
    unsigned lanes = lanes_with_runs(scanner.channels);
    Strided from = {chunk_batch(job.source, tile.top, tile.chunk, lanes),
                    lanes * sample_bytes(job.coding.source)};
    Term columns[BATCH] = {}, corner = 0;
    for (size_t y = tile.top; y < tile.bottom; y++, from.row += job.source.pitch) {
        Term terms[BATCH], total = 0;
        if (tiling.ahead && y + tiling.ahead < tile.bottom)
            prefetch_chunk(job.source, y + tiling.ahead, tile.chunk);
        load_terms<C>(job.coding, from, terms);
        unrolled([&](unsigned i) {
            columns[i] = C::combine(columns[i], terms[i]);
            total = C::combine(total, terms[i]);
        });
        total = scanner.total_of_lanes(total);
        corner = C::combine(corner, total);
        if (scanner.lane < scanner.channels)
            entry<C>(tiling.rows, y, tile.chunk, scanner.lane) = total;
    }
    if (scanner.lane < scanner.channels)
        entry<C>(tiling.corners, tile.chunk, tile.band, scanner.lane) = corner;
    Strided to = {chunk_batch(tiling.columns, tile.band, tile.chunk, lanes), lanes * sizeof(Term)};
    to.visit<Term>([&](unsigned i, Term *address) {
        if (i < to.count)
            *address = columns[i];
    });
}

template <typename C>
__global__ void __launch_bounds__(128, C::IS_WIDE ? 4 : 6)
    integrate_tiles(ScanJob job, Tiling tiling) {
    using Term = typename C::Term;
    Tile tile(tiling, warp_in_grid(), job.source.shape.height);
    if (tile.band >= tiling.bands)
        return;
    ChunkScanner<C> scanner(job.source.shape.channels);
    Term columns[BATCH] = {}, left = 0;
    if (tile.band > 0) {
        AlongRow above = chunk_batch(tiling.columns, tile.band - 1, tile.chunk);
        above.visit<Term>(
            [&](unsigned i, const Term *address) { columns[i] = i < above.count ? *address : 0; });
        if (tile.chunk > 0)
            left = entry<C>(tiling.corners, tile.chunk - 1, tile.band - 1, scanner.channel);
    }
    AlongRow from = chunk_batch(job.source, tile.top, tile.chunk);
    AlongRow to = chunk_batch(job.target, tile.top, tile.chunk);
    for (size_t y = tile.top; y < tile.bottom; y++) {
        Term terms[BATCH];
        Term beside = tile.chunk ? entry<C>(tiling.rows, y, tile.chunk - 1, scanner.channel) : 0;
        if (tiling.ahead && y + tiling.ahead < tile.bottom)
            prefetch_chunk(job.source, y + tiling.ahead, tile.chunk);
        load_terms<C>(job.coding, from, terms);
        unrolled([&](unsigned i) { columns[i] = C::combine(columns[i], terms[i]); });
        scanner.scan(columns);
        left = C::combine(left, beside);
        scanner.finish(job.coding, to, left);
        from.row += job.source.pitch;
        to.row += job.target.pitch;
    }
}

template <typename C>
void scan_along_both(Executor *exec, const ScanJob &job) {
    ScanCoding of_terms = coding_of_terms(job.coding.carrier);
    Shape shape = job.source.shape;
    shape.type = of_terms.source;
    Tiling tiling;
    tiling.chunks = chunks_per_row(shape);
    tiling.band_rows = unsigned(min_size(max_size(tiling.chunks * shape.height / 8192u, 8), 256));
    tiling.bands = divide_up(shape.height, tiling.band_rows);
    tiling.columns = exec_alloc_image(exec, resized(shape, shape.width, tiling.bands));
    tiling.rows = exec_alloc_image(exec, resized(shape, shape.height, tiling.chunks));
    tiling.corners = exec_alloc_image(exec, resized(shape, tiling.chunks, tiling.bands));

    Grid grid = grid_of_warps<C>(tiling.chunks * tiling.bands, 4);
    tiling.ahead = 1u;
    launch(exec, total_tiles<C>, {grid.blocks, grid.threads}, job, tiling);
    for (const Image &table : {tiling.columns, tiling.rows, tiling.corners})
        scan_along_y<C>(exec, {table, table, of_terms});
    scan_along_x<C>(exec, {tiling.corners, tiling.corners, of_terms});
    tiling.ahead = 1u;
    launch(exec, integrate_tiles<C>, grid, job, tiling);
}
