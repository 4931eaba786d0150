// These kernels produce the bytes of a stream that inflate_survey.cuh has surveyed. Each byte has a
// cell, which holds either its value or the distance to an earlier byte of the same value.
// Following those distances is the only serial part of deflate, and pointer jumping makes it short.
#include "codec/deflate/inflate_survey.cuh"

namespace {

constexpr unsigned KNOWN = 1u << 31; // set in a cell that holds a value
constexpr unsigned TILE_THREADS = 256, CELLS_PER_THREAD = 8,
                   TILE_CELLS = TILE_THREADS * CELLS_PER_THREAD;
// These set how many windows there is room for. A stream of smaller blocks runs out, and is
// declined.
constexpr unsigned INPUT_BYTES_PER_WINDOW = 512, SPARE_WINDOWS = 32;
// Most streams use little of that room, so one block of threads serves this many of its windows.
constexpr unsigned WINDOWS_PER_BLOCK = 8;

// Writes one window's tokens into the cells, which start as zero. A match fills only its first
// cell, and the first cell of the next tile if it reaches into that.
__device__ __forceinline__ void write_window(const Window &window, const Survey &survey,
                                             unsigned *cells, unsigned history) {
    unsigned base = survey.segments[window.segment].base;
    if (base == NOWHERE)
        return;
    base += window.offset;
    const uint8_t *stored = reinterpret_cast<const uint8_t *>(survey.input.words) + window.bit / 8;
    for (unsigned i = threadIdx.x; i < window.stored_bytes; i += WINDOW_THREADS)
        cells[base + i] = KNOWN | stored[i];
    if (!window.threads)
        return;
    WindowText &text = *dynamic_shared<WindowText>();
    text.load(survey.input, window.bit);
    text.codes.build(window.lengths);
    __syncthreads();
    if (threadIdx.x >= window.threads)
        return;
    unsigned position = window.thread_starts[threadIdx.x],
             bit = low_bits_of(position, OVERRUN_BITS), at = base + (position >> OVERRUN_BITS);
    bool is_unsound = false;
    text.walk(bit, [&](Token token) {
        is_unsound |= token.distance > at + history;
        cells[at] = token.distance ? token.distance : KNOWN | token.literal;
        if (at % TILE_CELLS + token.size > TILE_CELLS)
            cells[(at | (TILE_CELLS - 1)) + 1] = token.distance;
        at += token.size;
    });
    if (is_unsound)
        survey.verdict->is_unsound = true;
}

__device__ __forceinline__ void write_tokens(unsigned index, unsigned blocks, const Survey &survey,
                                             unsigned *cells, unsigned history) {
    unsigned count = min(survey.verdict->window_count, survey.window_capacity);
    for (; index < count; index += blocks) {
        write_window(survey.windows[index], survey, cells, history);
        __syncthreads();
    }
}

struct TileShared {
    unsigned cells[TILE_CELLS];
    unsigned filled[TILE_CELLS / WARP_LANES]; // a bit for each cell
    uint64_t sums[TILE_THREADS / WARP_LANES];
};

// These are the calling thread's cells, which lie TILE_THREADS apart.
struct OwnCells {
    unsigned at[CELLS_PER_THREAD];

    static __device__ __forceinline__ unsigned position(unsigned i) {
        return i * TILE_THREADS + threadIdx.x;
    }

    // Makes one jump. `target` is the content of the cell that cell `i` points to.
    __device__ __forceinline__ void jump(unsigned i, unsigned target) {
        at[i] = target & KNOWN ? target : at[i] + target;
    }
};

__device__ __forceinline__ OwnCells spread_matches(TileShared &shared, const unsigned *cells,
                                                   unsigned count) {
    OwnCells own;
#pragma unroll
    for (unsigned i = 0; i < CELLS_PER_THREAD; i++)
        own.at[i] = own.position(i) < count ? cells[own.position(i)] : KNOWN;
#pragma unroll
    for (unsigned i = 0; i < CELLS_PER_THREAD; i++) {
        shared.cells[own.position(i)] = own.at[i];
        unsigned filled = __ballot_sync(ALL_LANES, own.at[i]);
        if (threadIdx.x % WARP_LANES == 0)
            shared.filled[own.position(i) / WARP_LANES] = filled;
    }
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < CELLS_PER_THREAD; i++) {
        if (own.at[i])
            continue;
        unsigned group = own.position(i) / WARP_LANES,
                 filled = low_bits_of(shared.filled[group], threadIdx.x % WARP_LANES);
        while (!filled)
            filled = shared.filled[--group];
        own.at[i] = shared.cells[group * WARP_LANES + 31 - __clz(int(filled))];
    }
    return own;
}

__device__ __forceinline__ void jump_within_tile(TileShared &shared, OwnCells &own) {
    for (;;) {
        bool points_inside = false;
#pragma unroll
        for (unsigned i = 0; i < CELLS_PER_THREAD; i++)
            points_inside |= own.at[i] <= own.position(i);
        if (!__syncthreads_or(points_inside))
            return;
#pragma unroll
        for (unsigned i = 0; i < CELLS_PER_THREAD; i++)
            shared.cells[own.position(i)] = own.at[i];
        __syncthreads();
#pragma unroll
        for (unsigned i = 0; i < CELLS_PER_THREAD; i++)
            if (own.at[i] <= own.position(i))
                own.jump(i, shared.cells[own.position(i) - own.at[i]]);
    }
}

// Follows the distances that lead into earlier tiles. Those tiles change their cells meanwhile, but
// every value that a cell ever holds is valid. If a cell is still zero, the jump is tried again in
// the next round.
__device__ __forceinline__ void jump_across_tiles(OwnCells &own, volatile unsigned *cells,
                                                  unsigned count) {
#pragma unroll
    for (unsigned i = 0; i < CELLS_PER_THREAD; i++)
        if (own.position(i) < count)
            cells[own.position(i)] = own.at[i];
    for (unsigned all_known = 0; !all_known;) {
        unsigned targets[CELLS_PER_THREAD];
#pragma unroll
        for (unsigned i = 0; i < CELLS_PER_THREAD; i++)
            targets[i] = own.at[i] & KNOWN ? 0 : cells[int(own.position(i) - own.at[i])];
        all_known = KNOWN;
#pragma unroll
        for (unsigned i = 0; i < CELLS_PER_THREAD; i++) {
            if (targets[i]) {
                own.jump(i, targets[i]);
                cells[own.position(i)] = own.at[i];
            }
            all_known &= own.at[i];
        }
    }
}

__device__ __forceinline__ void resolve_tile(unsigned index, unsigned *cells, uint8_t *target,
                                             InflateVerdict *verdict) {
    unsigned first = index * TILE_CELLS;
    if (first >= verdict->size || verdict->is_unsound)
        return;
    TileShared &shared = *dynamic_shared<TileShared>();
    unsigned count = min(verdict->size - first, TILE_CELLS), sum = 0, weighted = 0;
    OwnCells own = spread_matches(shared, cells + first, count);
    jump_within_tile(shared, own);
    jump_across_tiles(own, cells + first, count);
#pragma unroll
    for (unsigned i = 0; i < CELLS_PER_THREAD; i++) {
        uint8_t value = uint8_t(own.at[i]);
        sum += value;
        weighted += value * own.position(i);
        if (own.position(i) < count)
            target[first + own.position(i)] = value;
    }
    uint64_t both =
        block_scan(uint64_t{weighted} << 32 | sum, Plus{}, uint64_t{0}, shared.sums).total;
    if (threadIdx.x == 0) {
        unsigned long long total = both & UINT32_MAX;
        atomicAdd(&verdict->sum, total);
        atomicAdd(&verdict->weighted_sum, ((both >> 32) + total * first) % ADLER_MODULUS);
    }
}

} // namespace

void gpu_inflate(Executor *exec, const Inflation *job, InflateVerdict *verdict) {
    size_t mark = exec_mark(exec), bytes = job->staged.size,
           segments = divide_up(8 * bytes, SEGMENT_BITS);
    Survey survey = {};
    survey.input = {
        static_cast<const unsigned *>(exec_upload(exec, job->staged.data, round_up(bytes, 4))),
        unsigned(8 * bytes)};
    survey.first_bit = job->first_bit;
    survey.capacity = unsigned(job->capacity);
    survey.window_capacity = unsigned(bytes / INPUT_BYTES_PER_WINDOW + SPARE_WINDOWS);
    survey.segments = static_cast<Segment *>(exec_alloc(exec, segments * sizeof(Segment)));
    survey.windows =
        static_cast<Window *>(exec_alloc(exec, survey.window_capacity * sizeof(Window)));
    survey.verdict = static_cast<InflateVerdict *>(exec_alloc(exec, sizeof *verdict));
    exec_set_bytes(exec, survey.verdict, 0, sizeof *verdict);
    launch(exec, kernel_of<find_segment_start, SEARCH_THREADS>, {segments, SEARCH_THREADS}, survey);
    launch(exec, kernel_of<walk_segment, WINDOW_THREADS>,
           {segments, WINDOW_THREADS, sizeof(SurveyShared)}, survey);
    launch(exec, kernel_of<link_segments, 1>, {1, 1}, survey);
    exec_set_bytes(exec, job->cells, 0, job->capacity * sizeof *job->cells);
    size_t blocks = divide_up(survey.window_capacity, WINDOWS_PER_BLOCK);
    launch(exec, kernel_of<write_tokens, WINDOW_THREADS>,
           {blocks, WINDOW_THREADS, sizeof(WindowText)}, unsigned(blocks), survey, job->cells,
           unsigned(job->history));
    launch(exec, kernel_of<resolve_tile, TILE_THREADS>,
           {divide_up(job->capacity, TILE_CELLS), TILE_THREADS, sizeof(TileShared)}, job->cells,
           job->target, survey.verdict);
    exec_copy(exec, verdict, survey.verdict, sizeof *verdict);
    exec_release(exec, mark);
}
