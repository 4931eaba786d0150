// The scan along both axes, which writes its table once.
//
// A tile is one chunk wide and one band of rows tall, and has one warp. A first pass over the
// source, which has fewer bytes than the result, totals each tile's columns and rows. Once they are
// scanned, those small tables tell every tile what lies above it and to its left, so that no tile
// waits.
#pragma once

#include <initializer_list>

#include "gpu/scan_lines.cuh"

constexpr unsigned TILES_PER_BLOCK = 4;
// Tall bands keep the tables small, and short ones give a small image enough tiles.
constexpr size_t WANTED_TILES = 4096, MIN_BAND_ROWS = 8, MAX_BAND_ROWS = 128;

struct IntegralTiling {
    size_t chunks, bands;
    unsigned band_rows;
    Image columns; // a row for each band, as wide as the source
    Image rows;    // a row for each chunk, with a pixel for each row of the source
    Image corners; // a pixel for each tile
};

struct IntegralTile {
    size_t chunk, band, top;
    unsigned rows;

    __device__ __forceinline__ IntegralTile(const IntegralTiling &tiling, size_t index,
                                            size_t height)
        : chunk(index % tiling.chunks), band(index / tiling.chunks), top(band * tiling.band_rows),
          rows(static_cast<unsigned>(min_size(tiling.band_rows, height - top))) {
    }
};

template <typename C>
__device__ __forceinline__ typename C::Term &entry(const Image &table, size_t x, size_t y,
                                                   unsigned channel) {
    auto *row = reinterpret_cast<typename C::Term *>(image_row(&table, y));
    return row[x * table.shape.channels + channel];
}

template <typename C, typename Local>
__device__ __forceinline__ void total_tiles(unsigned block_index, const ScanJob &job,
                                            const IntegralTiling &tiling) {
    using Term = typename C::Term;
    IntegralTile tile(tiling, warp_in_grid(block_index), job.source.shape.height);
    if (tile.band >= tiling.bands)
        return;
    ChunkScanner<Local> scanner(job.source.shape.channels);
    RowChunk chunk(job, tile.chunk);
    unsigned lanes = lanes_with_runs(scanner.channels);
    RowBatch from = chunk.batch(job.source, tile.top, lanes);
    Term *row_total = &entry<C>(tiling.rows, tile.top, tile.chunk, scanner.channel), corner = 0;
    typename Local::Term columns[BATCH] = {};
    for (unsigned row = 0; row < tile.rows; row++) {
        typename Local::Term terms[BATCH], total = 0;
        if (row + 1 < tile.rows)
            chunk.prefetch_row(job, tile.top + row + 1);
        with_stride(from, lanes, [&](auto batch) { load_terms<Local>(job.coding, batch, terms); });
        unrolled([&](unsigned i) {
            columns[i] = Local::combine(columns[i], terms[i]);
            total = Local::combine(total, terms[i]);
        });
        Term of_row = widened<C>(scanner.total_of_lanes(total));
        corner = C::combine(corner, of_row);
        if (scanner.lane < scanner.channels)
            *row_total = of_row;
        row_total += scanner.channels;
        from.row += job.source.pitch;
    }
    if (scanner.lane < scanner.channels)
        entry<C>(tiling.corners, tile.chunk, tile.band, scanner.lane) = corner;
    ColumnBatch to = {chunk.batch(tiling.columns, tile.band, lanes), lanes * sizeof(Term)};
    to.visit<Term>([&](unsigned i, Term *address) {
        if (i < to.count)
            *address = widened<C>(columns[i]);
    });
}

template <typename C>
__device__ __forceinline__ void integrate_tiles(unsigned block_index, const ScanJob &job,
                                                const IntegralTiling &tiling) {
    using Term = typename C::Term;
    IntegralTile tile(tiling, warp_in_grid(block_index), job.source.shape.height);
    if (tile.band >= tiling.bands)
        return;
    ChunkScanner<C> scanner(job.source.shape.channels);
    RowChunk chunk(job, tile.chunk);
    Term columns[BATCH] = {}, left = 0;
    if (tile.band > 0) {
        RowBatch above = chunk.batch(tiling.columns, tile.band - 1);
        above.visit<Term>(
            [&](unsigned i, const Term *address) { columns[i] = i < above.count ? *address : 0; });
        if (tile.chunk > 0)
            left = entry<C>(tiling.corners, tile.chunk - 1, tile.band - 1, scanner.channel);
    }
    RowBatch from = chunk.batch(job.source, tile.top), to = chunk.batch(job.target, tile.top);
    for (unsigned row = 0; row < tile.rows; row++) {
        size_t y = tile.top + row;
        Term terms[BATCH];
        Term beside = tile.chunk ? entry<C>(tiling.rows, y, tile.chunk - 1, scanner.channel) : 0;
        if (row + 1 < tile.rows)
            chunk.prefetch_row(job, y + 1);
        load_terms<C>(job.coding, from, terms);
        unrolled([&](unsigned i) { columns[i] = C::combine(columns[i], terms[i]); });
        left = C::combine(left, beside);
        scanner.scan(columns, left);
        scanner.finish(job.coding, to);
        from.row += job.source.pitch;
        to.row += job.target.pitch;
    }
}

template <typename C>
void scan_along_both(Executor *exec, const ScanJob &job) {
    ScanCoding of_terms = coding_of_terms(job.coding.accumulator);
    Shape shape = job.source.shape;
    shape.type = of_terms.source;
    IntegralTiling tiling;
    tiling.chunks = chunks_per_row(shape);
    size_t rows = max_size(tiling.chunks * shape.height / WANTED_TILES, MIN_BAND_ROWS);
    tiling.band_rows = static_cast<unsigned>(min_size(rows, MAX_BAND_ROWS));
    tiling.bands = divide_up(shape.height, tiling.band_rows);
    // These two tables lie side by side, so that one launch scans both.
    Image of_bands =
        exec_alloc_image(exec, resized(shape, shape.width + tiling.chunks, tiling.bands));
    tiling.columns = image_window(&of_bands, 0, 0, shape.width, tiling.bands);
    tiling.corners = image_window(&of_bands, shape.width, 0, tiling.chunks, tiling.bands);
    tiling.rows = exec_alloc_image(exec, resized(shape, shape.height, tiling.chunks));

    Grid grid = grid_of_warps<C>(tiling.chunks * tiling.bands, TILES_PER_BLOCK);
    with_local_accumulator<C>(job, [&](auto local) {
        launch(exec,
               kernel_of<total_tiles<C, decltype(local)>, TILES_PER_BLOCK * WARP_LANES,
                         (decltype(local)::IS_WIDE ? 4 : 8)>,
               {grid.blocks, grid.threads}, job, tiling);
    });
    for (const Image &table : {of_bands, tiling.rows})
        scan_along_y<C>(exec, scan_job(table, table, of_terms));
    scan_along_x<C>(exec, scan_job(tiling.corners, tiling.corners, of_terms));
    launch(exec, kernel_of<integrate_tiles<C>, TILES_PER_BLOCK * WARP_LANES, (C::IS_WIDE ? 4 : 6)>,
           grid, job, tiling);
}
