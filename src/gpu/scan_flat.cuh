// The scan in reading order, in one pass.
//
// A block scans a tile of chunks and posts its total. What precedes the tile is then the totals of
// the tiles in a window before it, plus the running total posted by the tile before that window.
// Unlike a look-back that stops at whichever tile is ready, this always adds the same numbers in
// the same order, so f64 sums repeat. A block waits only for earlier blocks, which start first.
#pragma once

#include "gpu/scan_chunk.cuh"

constexpr unsigned MOST_TILE_WARPS = 16;
constexpr unsigned LOOKS = 4; // totals that one thread collects

// Zero until posted. Each word holds half of the value and a mark, so no fence is needed.
struct alignas(16) Mailbox {
    uint64_t low, high;
};

constexpr uint64_t POSTED = uint64_t{1} << 32;

__device__ __forceinline__ void post(volatile Mailbox *box, uint64_t bits) {
    box->low = POSTED | (bits & UINT32_MAX);
    box->high = POSTED | bits >> 32;
}

__device__ __forceinline__ Mailbox peek(const Mailbox *box) {
#ifdef __CUDA_ARCH__
    Mailbox seen;
    asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];"
                 : "=l"(seen.low), "=l"(seen.high)
                 : "l"(box));
    return seen;
#else
    return *box;
#endif
}

// Waits for a box, given what a first look saw.
__device__ __forceinline__ uint64_t collect(const Mailbox *box, Mailbox seen, unsigned pause) {
    while (!(seen.low & seen.high & POSTED)) {
        __nanosleep(pause);
        seen = peek(box);
    }
    return (seen.low & UINT32_MAX) | seen.high << 32;
}

// A box for each tile and channel.
struct Mail {
    Mailbox *totals, *running, *residues;
    unsigned window, ahead, pause;
};

// The calling thread's share of the totals in the window.
template <typename C>
__device__ __forceinline__ typename C::Term collect_window(const Mail &mail, unsigned channels) {
    unsigned lane = threadIdx.x % WARP_LANES, lanes = lanes_with_runs(channels);
    unsigned first = threadIdx.x / WARP_LANES * lanes + lane;
    unsigned step = blockDim.x / WARP_LANES * lanes;
    unsigned tiles = blockIdx.x < mail.window ? blockIdx.x : mail.window;
    unsigned count = lane < lanes ? tiles * channels : 0;
    const Mailbox *boxes = mail.totals + size_t{blockIdx.x - tiles} * channels + first;
    Mailbox seen[LOOKS];
    unrolled<LOOKS>([&](unsigned i) {
        seen[i] = first + i * step < count ? peek(boxes + i * step) : Mailbox{POSTED, POSTED};
    });
    typename C::Term total = 0;
    unrolled<LOOKS>([&](unsigned i) {
        auto bits = static_cast<typename C::Bits>(collect(boxes + i * step, seen[i], mail.pause));
        total = C::combine(total, C::term_of(bits));
    });
    return total;
}

template <typename C>
__global__ void __launch_bounds__(512, 2) scan_tiles(ScanJob job, size_t chunks, Mail mail) {
    using Term = typename C::Term;
    __shared__ Term warp_totals[2][MOST_TILE_WARPS * MAX_CHANNELS];
    ChunkScanner<C> scanner(job.source.shape.channels);
    unsigned channels = scanner.channels, channel = scanner.channel;
    size_t y = warp_in_grid() / chunks, chunk = warp_in_grid() % chunks;
    AlongRow from = chunk_batch(job.source, y, chunk), to = chunk_batch(job.target, y, chunk);
    if (y >= job.source.shape.height)
        from.count = to.count = 0;
    if (mail.ahead)
        prefetch_chunk(job.source, y + mail.ahead, chunk);

    Term terms[BATCH];
    load_terms<C>(job.coding, from, terms);
    typename C::Operator combine;
    Prefix<Term> tile =
        scan_across_warps(scanner.scan(terms), combine, Term{0}, warp_totals[0], channels, channel);
    size_t box = size_t{blockIdx.x} * channels + channel;
    if (threadIdx.x < channels)
        post(mail.totals + box, C::bits_of(tile.total));

    bool has_history = blockIdx.x > mail.window;
    size_t old_box = has_history ? box - (mail.window + 1) * channels : 0;
    Mailbox old_total = {POSTED, POSTED}, old_residue = old_total;
    if (has_history)
        old_total = peek(mail.running + old_box);
    if (has_history && C::IS_FLOAT)
        old_residue = peek(mail.residues + old_box);
    Term window = scan_across_warps(scanner.total_of_lanes(collect_window<C>(mail, channels)),
                                    combine, Term{0}, warp_totals[1], channels, channel)
                      .total;
    Running<C> running;
    running.total =
        C::term_of(typename C::Bits(collect(mail.running + old_box, old_total, mail.pause)));
    running.residue = f64_of_bits(collect(mail.residues + old_box, old_residue, mail.pause));
    running.add(window);
    Term before = combine(running.total, tile.before);
    running.add(tile.total);
    if (threadIdx.x < channels)
        post(mail.running + box, C::bits_of(running.total));
    if (threadIdx.x < channels && C::IS_FLOAT)
        post(mail.residues + box, bits_of_f64(running.residue));
    scanner.finish(job.coding, to, before);
}

template <typename C>
void scan_in_reading_order(Executor *exec, const ScanJob &job) {
    Shape shape = job.source.shape;
    size_t chunks = chunks_per_row(shape);
    Grid grid = grid_of_warps<C>(chunks * shape.height, 8u);
    size_t boxes = grid.blocks * shape.channels;
    size_t bytes = (C::IS_FLOAT ? 3 : 2) * boxes * sizeof(Mailbox);
    Mailbox *memory = static_cast<Mailbox *>(exec_alloc(exec, bytes));
    exec_set_bytes(exec, memory, 0, bytes);
    Mail mail = {memory,
                 memory + boxes,
                 memory + 2 * boxes,
                 unsigned(min_size(240u, LOOKS * 8u * (32 / shape.channels))),
                 unsigned(divide_up(2048u, chunks)),
                 100u};
    launch(exec, scan_tiles<C>, grid, job, chunks, mail);
}
