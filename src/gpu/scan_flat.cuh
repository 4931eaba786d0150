// The scan in reading order, in one pass.
//
// A block scans a tile of chunks and posts its total. What precedes the tile is then the totals of
// the tiles in a window before it, plus the running total posted by the tile before that window.
// Unlike a look-back that stops at whichever tile is ready, this always adds the same numbers in
// the same order, so f64 sums repeat.
#pragma once

#include "gpu/mailbox.cuh"
#include "gpu/scan_chunk.cuh"

// A tile waits with its results in shared memory, so its size limits how many tiles are resident.
// Tiles are as large as that allows, and each warp holds several chunks.
template <typename Local>
struct FlatTile {
    static constexpr unsigned WARPS = Local::IS_WIDE ? 6 : 4;
    static constexpr unsigned CHUNKS_PER_WARP = Local::IS_WIDE ? 2 : 3;
};

// Running totals advance one window for each trip through the L2 cache, so a shorter window stalls
// them. A longer one loses more to polling than it gains.
constexpr unsigned WINDOW_TILES = 64;
constexpr unsigned TOTALS_PER_THREAD = 2; // totals that one thread collects
constexpr unsigned PREFETCH_CHUNKS = 1024;

// Each array has a mailbox for each tile and channel.
struct TileMailboxes {
    Mailbox *totals, *running, *residues;
};

// Returns the calling thread's share of the totals in the window.
template <typename C, unsigned WARPS>
__device__ __forceinline__ typename C::Term
collect_window(unsigned block_index, const TileMailboxes &mail, unsigned channels) {
    static_assert(TOTALS_PER_THREAD * WARPS * WARP_LANES >= WINDOW_TILES * MAX_CHANNELS);
    unsigned lane = threadIdx.x % WARP_LANES, lanes = lanes_with_runs(channels);
    unsigned first = threadIdx.x / WARP_LANES * lanes + lane, step = WARPS * lanes;
    unsigned tiles = block_index < WINDOW_TILES ? block_index : WINDOW_TILES;
    unsigned count = lane < lanes ? tiles * channels : 0;
    const Mailbox *boxes = mail.totals + size_t{block_index - tiles} * channels + first;
    Mailbox seen[TOTALS_PER_THREAD];
    unrolled<TOTALS_PER_THREAD>([&](unsigned i) {
        seen[i] = first + i * step < count ? peek(boxes + i * step) : Mailbox{POSTED, POSTED};
    });
    typename C::Term total = 0;
    unrolled<TOTALS_PER_THREAD>([&](unsigned i) {
        total = C::combine(total, C::term_of(collect(boxes + i * step, seen[i])));
    });
    return total;
}

// Returns the total of all that precedes the tile. The whole block must call it.
template <typename C, unsigned WARPS>
__device__ __forceinline__ typename C::Term
look_back(unsigned block_index, const TileMailboxes &mail, const ChunkScanner<C> &lanes,
          typename C::Term tile_total) {
    using Term = typename C::Term;
    __shared__ Term shares[WARPS * MAX_CHANNELS];
    __shared__ uint64_t history[2][MAX_CHANNELS];
    unsigned channels = lanes.channels, channel = lanes.channel;
    size_t box = size_t{block_index} * channels + channel;
    Term share = lanes.total_of_lanes(collect_window<C, WARPS>(block_index, mail, channels));
    // The last warp is the likeliest to have had no totals to collect.
    unsigned asker = threadIdx.x - (WARPS - 1) * WARP_LANES;
    if (asker < (C::IS_FLOAT ? 2 : 1) * channels) {
        bool is_residue = asker >= channels;
        const Mailbox *old =
            (is_residue ? mail.residues : mail.running) + box - (WINDOW_TILES + 1) * channels;
        history[is_residue][channel] = block_index > WINDOW_TILES ? collect(old) : 0;
    }
    Term window =
        scan_across_warps(share, typename C::Operator{}, Term{0}, shares, channels, channel).total;
    RunningTotal<C> running = {C::term_of(history[0][channel]),
                               C::IS_FLOAT ? f64_of_bits(history[1][channel]) : 0};
    running.add(window);
    Term before = running.total;
    running.add(tile_total);
    if (threadIdx.x < channels)
        post(mail.running + box, C::bits_of(running.total));
    if (threadIdx.x < channels && C::IS_FLOAT)
        post(mail.residues + box, bits_of_f64(running.residue));
    return before;
}

// Calls `body` with each of `count` chunks and its row, starting at chunk `index` of row `y`. It
// stops early at the image's end.
template <typename Body>
__device__ __forceinline__ void for_chunks(const ScanJob &job, size_t chunks, size_t y,
                                           size_t index, unsigned count, Body body) {
#pragma unroll 1
    for (unsigned i = 0; i < count && y < job.source.shape.height; i++) {
        body(RowChunk(job, index), y);
        if (++index == chunks)
            index = 0, y++;
    }
}

template <typename C, typename Local>
__device__ __forceinline__ void scan_tiles(unsigned block_index, const ScanJob &job, size_t chunks,
                                           const TileMailboxes &mail, unsigned rows_ahead) {
    using Term = typename C::Term;
    constexpr unsigned WARPS = FlatTile<Local>::WARPS, HELD = FlatTile<Local>::CHUNKS_PER_WARP;
    __shared__ Term warp_totals[WARPS * MAX_CHANNELS];
    ChunkScanner<Local> scanner(job.source.shape.channels, HELD), holder = scanner,
                                                                  finisher = scanner;
    size_t top = warp_in_grid(block_index) * HELD / chunks,
           first = warp_in_grid(block_index) * HELD % chunks;
    // A slow load would hold up every later tile, so each block prefetches for a block that has yet
    // to start.
    for_chunks(job, chunks, top + rows_ahead, first, HELD,
               [&](RowChunk chunk, size_t y) { chunk.prefetch_row(job, y); });

    unsigned lanes = lanes_with_runs(scanner.channels);
    typename Local::Term own = 0;
    for_chunks(job, chunks, top, first, HELD, [&](RowChunk chunk, size_t y) {
        with_stride(chunk.batch(job.source, y, lanes), lanes, [&](auto batch) {
            typename Local::Term terms[BATCH];
            load_terms<Local>(job.coding, batch, terms);
            holder.template hold<decltype(batch)::STRIDE>(terms);
            unrolled([&](unsigned i) { own = Local::combine(own, terms[i]); });
        });
        holder.slots += CHUNK_SLOTS;
    });
    Prefix<Term> tile =
        scan_across_warps(widened<C>(scanner.total_of_lanes(own)), typename C::Operator{}, Term{0},
                          warp_totals, scanner.channels, scanner.channel);
    if (threadIdx.x < scanner.channels)
        post(mail.totals + size_t{block_index} * scanner.channels + threadIdx.x,
             C::bits_of(tile.total));

    // Scanning the chunks now gives earlier tiles time to post their totals.
    typename Local::Term start = 0;
    for_chunks(job, chunks, top, first, HELD, [&](RowChunk, size_t) {
        start = Local::combine(start, scanner.scan_held(start));
        scanner.slots += CHUNK_SLOTS;
    });
    Term before =
        look_back<C, WARPS>(block_index, mail, ChunkScanner<C>(scanner.channels), tile.total);
    before = C::combine(before, tile.before);
    for_chunks(job, chunks, top, first, HELD, [&](RowChunk chunk, size_t y) {
        finisher.template finish<C>(job.coding, chunk.batch(job.target, y), before);
        finisher.slots += CHUNK_SLOTS;
    });
}

template <typename C>
void scan_in_reading_order(Executor *exec, const ScanJob &job) {
    with_local_accumulator<C>(job, [&](auto local) {
        using Local = decltype(local);
        constexpr unsigned HELD = FlatTile<Local>::CHUNKS_PER_WARP;
        Shape shape = job.source.shape;
        size_t chunks = chunks_per_row(shape);
        Grid grid = grid_of_warps<Local>(divide_up(chunks * shape.height, HELD),
                                         FlatTile<Local>::WARPS, HELD);
        size_t boxes = grid.blocks * shape.channels;
        size_t bytes = (C::IS_FLOAT ? 3 : 2) * boxes * sizeof(Mailbox);
        Mailbox *memory = static_cast<Mailbox *>(exec_alloc(exec, bytes));
        exec_set_bytes(exec, memory, 0, bytes);
        launch(exec,
               kernel_of<scan_tiles<C, Local>, FlatTile<Local>::WARPS * WARP_LANES,
                         (Local::IS_WIDE ? 4 : 8)>,
               grid, job, chunks, TileMailboxes{memory, memory + boxes, memory + 2 * boxes},
               static_cast<unsigned>(divide_up(PREFETCH_CHUNKS, chunks)));
    });
}
