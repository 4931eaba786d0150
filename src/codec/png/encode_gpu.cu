// This is the fast PNG encoder as one kernel. A thread block turns a strip of pixels into a
// finished IDAT chunk in shared memory, and stores that straight into pinned host memory.
#include "codec/deflate/block.cuh"
#include "codec/png/crc32.cuh"
#include "codec/png/strip_filter.cuh"

namespace {

// Each thread encodes one span of the strip. A span has an odd number of words, so that a warp
// reads all banks. A mask with a bit for each of its bytes fits in 64 bits, with room to look
// ahead.
constexpr unsigned THREADS = 512, SPAN_BYTES = PNG_STRIP_BYTES / THREADS,
                   SPAN_WORDS = SPAN_BYTES / 4;
constexpr unsigned CHUNK_WORDS = (PNG_STRIP_BYTES + PNG_CHUNK_ALIGNMENT) / 4;
constexpr unsigned IMAGES_PER_LAUNCH = 16;
static_assert(THREADS * SPAN_WORDS * 4 == PNG_STRIP_BYTES && SPAN_BYTES + DEFLATE_MIN_RUN <= 64);
static_assert(THREADS <= CRC_MAX_PIECES && THREADS * CRC_PIECE_WORDS >= CHUNK_WORDS);

struct StripWork {
    Image images[IMAGES_PER_LAUNCH];
    size_t end_strips[IMAGES_PER_LAUNCH];
    PngStrip *strips;
    uint8_t *chunks;
    unsigned long long *used_room;
    bool is_bare;
    PngFilter bare_filter;
};

struct Scratch {
    uint8_t row_filters[MAX_PROBED_ROWS];
    uint8_t leading_repeats[THREADS + 1], trailing_repeats[THREADS];
    unsigned counts[HUFFMAN_MAX_SYMBOLS];
    unsigned literal_sums[THREADS / WARP_LANES];
    CodeScratch code;
};

struct Shared {
    unsigned stream[PNG_STRIP_BYTES / 4];
    union {
        Scratch scratch; // in use until the chunk's size is known
        alignas(16) unsigned chunk[CHUNK_WORDS];
    };
    SharedDeflateBlock block;
    CrcScratch crc;
    uint64_t bit_sums[THREADS / WARP_LANES], adler_sums[THREADS / WARP_LANES];
    uint64_t offset;
};
static_assert(sizeof(Shared) <= 64 << 10, "Turing has no more");

// The masks have a bit for each byte of the thread's span. A run belongs to the span in which it
// starts.
struct ThreadBytes {
    const unsigned *words;
    uint64_t literals, in_runs, run_starts;
    unsigned overhang; // how far the last run extends beyond the span's end
};

__device__ __forceinline__ uint64_t low_bits(unsigned count) {
    return (uint64_t{1} << count) - 1;
}

__device__ __forceinline__ unsigned count_low_ones(uint64_t bits) {
    return __ffsll(~bits) - 1;
}

__device__ __forceinline__ uint64_t find_repeats(const unsigned *words) {
    uint64_t repeats = 0;
    unsigned before = threadIdx.x ? words[-1] : ~words[0] << 24;
#pragma unroll
    for (unsigned i = 0; i < SPAN_WORDS; i++) {
        unsigned word = words[i], equal = __vseteq4(word, __funnelshift_l(before, word, 8));
        repeats |= uint64_t{__dp4a(equal, 0x08040201u, 0u)} << 4 * i;
        before = word;
    }
    return repeats;
}

__device__ __forceinline__ ThreadBytes find_runs(Shared &shared, unsigned size) {
    uint8_t *leading = shared.scratch.leading_repeats, *trailing = shared.scratch.trailing_repeats;
    unsigned own = threadIdx.x, start = min(own * SPAN_BYTES, size);
    const unsigned *words = shared.stream + own * SPAN_WORDS;
    uint64_t present = low_bits(min(size - start, SPAN_BYTES));
    uint64_t repeats = find_repeats(words) & present;
    unsigned lead = count_low_ones(repeats), trail = __clzll(~(repeats << (64 - SPAN_BYTES)));
    leading[own] = uint8_t(lead);
    trailing[own] = uint8_t(trail);
    if (own == 0)
        leading[THREADS] = 0;
    __syncthreads();

    unsigned behind = own ? trailing[own - 1] : 0, overhang = 0;
    bool owns_last_run = trail && (trail < SPAN_BYTES || !behind);
    for (unsigned next = own + 1, more = SPAN_BYTES; owns_last_run && more == SPAN_BYTES; next++) {
        more = leading[next];
        overhang += more;
    }
    uint64_t ahead = low_bits(min(overhang, unsigned(DEFLATE_MIN_RUN))) << SPAN_BYTES;
    uint64_t in_runs = deflate_run_bytes(deflate_run_heads(repeats | ahead, 0), 0) & present;
    if (behind + lead >= DEFLATE_MIN_RUN)
        in_runs |= low_bits(lead);
    return {words, present & ~in_runs, in_runs, in_runs & ~(in_runs << 1 | (behind != 0)),
            overhang};
}

// Visits the matches of the run that starts at byte `start` of the span.
template <typename Visit>
__device__ __forceinline__ void for_matches(const ThreadBytes &span, unsigned start, Visit visit) {
    unsigned left = count_low_ones(span.in_runs >> start);
    left += start + left == SPAN_BYTES ? span.overhang : 0;
    do {
        DeflateToken match = deflate_match(left);
        visit(match);
        left -= match.covers;
    } while (left);
}

// This function and the next do not interleave matches and literals, so they suit only work for
// which the order does not matter.
template <typename Visit>
__device__ __forceinline__ void for_all_matches(const ThreadBytes &span, Visit visit) {
    for (uint64_t starts = span.run_starts; starts; starts &= starts - 1)
        for_matches(span, __ffsll(starts) - 1, visit);
}

template <typename Visit>
__device__ __forceinline__ void for_all_literals(const ThreadBytes &span, Visit visit) {
#pragma unroll
    for (unsigned i = 0; i < SPAN_WORDS; i++) {
        unsigned word = span.words[i];
#pragma unroll
        for (unsigned k = 0; k < 4; k++)
            if (span.literals >> (4 * i + k) & 1)
                visit(word >> 8 * k & UINT8_MAX, 4 * i + k);
    }
}

__device__ __forceinline__ void put_span(const ThreadBytes &span, const PackedCodeword *code,
                                         SharedBitWriter &writer) {
#pragma unroll 1
    for (unsigned at = 0; at < SPAN_BYTES; at += 4) {
        unsigned word = span.words[at / 4], literals = unsigned(span.literals >> at);
        Codeword spelt[4];
#pragma unroll
        for (unsigned k = 0; k < 4; k++)
            spelt[k] = (literals >> k & 1 ? code[word >> 8 * k & UINT8_MAX] : PackedCodeword{0})
                           .unpacked();
        writer.put(codeword_append(spelt[0], spelt[1].bits, spelt[1].length));
        writer.put(codeword_append(spelt[2], spelt[3].bits, spelt[3].length));
        if (unsigned starts = unsigned(span.run_starts >> at) & 0xf)
            for_matches(span, at + __ffs(starts) - 1, [&](DeflateToken match) {
                writer.put(deflate_spell(code[match.symbol].unpacked(), match));
            });
    }
}

// Returns the Adler-32 of the strip. Its low half sums the bytes, and its high half counts each
// byte once for every byte from it to the end.
__device__ __forceinline__ unsigned strip_adler(Shared &shared, const ThreadBytes &span,
                                                unsigned size) {
    unsigned sum = 0, weighted_sum = 0;
#pragma unroll
    for (unsigned i = 0; i < SPAN_WORDS; i++) {
        sum = __dp4a(span.words[i], 0x01010101u, sum);
        weighted_sum = __dp4a(span.words[i], 0x03020100u + 0x04040404u * i, weighted_sum);
    }
    uint64_t sum_of_sums = (sum * (size - threadIdx.x * SPAN_BYTES) - weighted_sum) % ADLER_MODULUS;
    uint64_t both =
        block_scan(sum_of_sums << 32 | sum, Plus{}, uint64_t{0}, shared.adler_sums).total;
    return (unsigned(both >> 32) + size) % ADLER_MODULUS << 16 |
           (unsigned(both) + 1) % ADLER_MODULUS;
}

__device__ __forceinline__ unsigned big_endian(unsigned value) {
    return __byte_perm(value, 0, 0x0123);
}

__device__ __forceinline__ void put_stored(Shared &shared, unsigned bit, unsigned size,
                                           bool is_last) {
    if (threadIdx.x == 0) {
        put_at(shared.chunk, bit, {is_last, DEFLATE_BLOCK_TYPE_BITS});
        put_at(shared.chunk, bit + 8, {deflate_stored_size(size), 32});
    }
    for (unsigned word = threadIdx.x; word * 4 < size; word += THREADS)
        put_at(shared.chunk, bit + 8 * deflate_stored_bytes(4 * word), {shared.stream[word], 32});
}

// Returns a mask of the bytes in the calling thread's span that lie in a sampling window.
__device__ __forceinline__ uint64_t bytes_in_windows() {
    unsigned start = threadIdx.x * SPAN_BYTES;
    uint64_t bits = 0;
    for (unsigned i = 0; i < 2; i++) {
        int offset = int(png_window_start(start / PNG_STRETCH_BYTES + i) - start);
        if (offset > -PNG_WINDOW_BYTES && offset < int(SPAN_BYTES))
            bits |= offset < 0 ? low_bits(PNG_WINDOW_BYTES + offset)
                               : low_bits(PNG_WINDOW_BYTES) << offset;
    }
    return bits;
}

// Counts the strip's symbols. Returns the count of the calling thread's symbol, or 0 if it has
// none.
__device__ __forceinline__ unsigned count_symbols(Scratch &scratch, const ThreadBytes &span) {
    unsigned *counts = scratch.counts;
    unsigned literals =
        block_scan(unsigned(__popcll(span.literals)), Plus{}, 0u, scratch.literal_sums).total;
    bool is_sampled = literals >= PNG_MIN_SAMPLED_LITERALS;
    uint64_t counted = is_sampled ? bytes_in_windows() : UINT64_MAX;
    for_all_literals(span, [&](unsigned value, unsigned at) {
        if (counted >> at & 1 || !png_is_small(value))
            atomicAdd(counts + value, 1u);
    });
    for_all_matches(span, [&](DeflateToken match) { atomicAdd(counts + match.symbol, 1u); });
    __syncthreads();
    unsigned symbol = threadIdx.x, count = symbol < DEFLATE_SYMBOLS ? counts[symbol] : 0;
    bool is_estimated = is_sampled && symbol < DEFLATE_END_OF_BLOCK && png_is_small(symbol);
    return is_estimated ? png_estimate_count(count) : count;
}

// Writes the strip's deflate block into a chunk that is otherwise zero. The caller must synchronise
// before it reads the chunk.
__device__ __forceinline__ PngChunkPlan deflate_strip(Shared &shared, const ThreadBytes &span,
                                                      unsigned size, bool is_first, bool is_last) {
    const PackedCodeword *code = shared.block.code;
    unsigned count = count_symbols(shared.scratch, span);
    uint64_t header_bits = plan_block(shared.block, count, shared.scratch.code);

    unsigned span_bits = 0;
    for_all_literals(span, [&](unsigned value, unsigned) { span_bits += code[value].length(); });
    for_all_matches(span, [&](DeflateToken match) {
        span_bits += code[match.symbol].length() + match.extra_length;
    });
    bool ends_block = threadIdx.x == THREADS - 1;
    span_bits += ends_block ? code[DEFLATE_END_OF_BLOCK].length() : 0;
    for (unsigned i = threadIdx.x; i < CHUNK_WORDS / 4; i += THREADS)
        reinterpret_cast<uint4 *>(shared.chunk)[i] = {};
    Prefix<uint64_t> bits =
        block_scan(header_bits << 32 | span_bits, Plus{}, uint64_t{0}, shared.bit_sums);
    unsigned header_end = DEFLATE_BITS_BEFORE_TOKENS + unsigned(bits.total >> 32);

    PngChunkPlan plan = png_plan_chunk(size, header_end + unsigned(bits.total), is_first, is_last);
    unsigned start = 8 * plan.block_start;
    if (plan.is_stored) {
        put_stored(shared, start, size, is_last);
        return plan;
    }
    put_header(shared.chunk, start, shared.block, unsigned(bits.before >> 32), is_last);
    SharedBitWriter writer(shared.chunk, start + header_end + unsigned(bits.before));
    put_span(span, code, writer);
    if (ends_block)
        writer.put(code[DEFLATE_END_OF_BLOCK].unpacked());
    writer.finish();
    unsigned payload_end = plan.size - PNG_CHUNK_FRAME + PNG_CHUNK_LEAD;
    if (ends_block && !is_last)
        put_at(shared.chunk, 8 * (payload_end - DEFLATE_STORED_SIZE_BYTES),
               {deflate_stored_size(0), 32});
    return plan;
}

__device__ __forceinline__ void seal_chunk(Shared &shared, unsigned size, bool is_first) {
    constexpr unsigned IDAT = 'I' | 'D' << 8 | 'A' << 16 | 'T' << 24;
    unsigned payload = size - PNG_CHUNK_FRAME;
    if (threadIdx.x == 0) {
        shared.chunk[0] = big_endian(payload);
        shared.chunk[1] = IDAT;
        atomicOr(shared.chunk + 2, is_first ? unsigned(ZLIB_HEADER) : 0);
    }
    unsigned crc = block_crc32(shared.chunk + 1, 4 + payload, shared.crc);
    if (threadIdx.x == 0)
        put_at(shared.chunk, 8 * (PNG_CHUNK_LEAD + payload), {big_endian(crc), 32});
}

constexpr unsigned RESIDENT_BLOCKS = 3; // as many as Hopper's shared memory holds

__device__ __forceinline__ void encode_strips(unsigned block_index, const StripWork &work) {
    Shared &shared = *dynamic_shared<Shared>();
    unsigned which = 0;
    while (block_index >= work.end_strips[which])
        which++;
    const Image image = work.images[which];
    size_t index = block_index - (which ? work.end_strips[which - 1] : 0);
    bool is_first = index == 0, is_last = block_index + 1 == work.end_strips[which];

    StripPosition position(image.shape, work.is_bare, work.bare_filter, index);
    if (threadIdx.x < HUFFMAN_MAX_SYMBOLS)
        shared.scratch.counts[threadIdx.x] = threadIdx.x == DEFLATE_END_OF_BLOCK;
    filter_strip(image, position, shared.scratch.row_filters, shared.stream);
    __syncthreads();
    ThreadBytes span = find_runs(shared, position.size);
    unsigned size = deflate_strip(shared, span, position.size, is_first, is_last).size;
    unsigned room = unsigned(png_chunk_room(size));
    if (threadIdx.x == 0)
        shared.offset = atomicAdd(work.used_room, static_cast<unsigned long long>(room));
    unsigned adler = strip_adler(shared, span, position.size);
    seal_chunk(shared, size, is_first);
    __syncthreads();

    uint4 *target = reinterpret_cast<uint4 *>(work.chunks + shared.offset);
    for (unsigned i = threadIdx.x; i < room / sizeof(uint4); i += THREADS)
        target[i] = reinterpret_cast<const uint4 *>(shared.chunk)[i];
    if (threadIdx.x == 0)
        work.strips[block_index] = {shared.offset, size, adler};
}

void encode(Executor *exec, const PngBatch *batch) {
    size_t mark = exec_mark(exec);
    StripWork work = {
        {}, {}, batch->strips, batch->chunks, nullptr, batch->is_bare, batch->bare_filter};
    work.used_room = static_cast<unsigned long long *>(exec_alloc(exec, sizeof *work.used_room));
    exec_set_bytes(exec, work.used_room, 0, sizeof *work.used_room);
    for (size_t first = 0; first < batch->image_count; first += IMAGES_PER_LAUNCH) {
        size_t strips = 0;
        for (size_t i = 0; i < min_size(batch->image_count - first, IMAGES_PER_LAUNCH); i++) {
            work.images[i] = batch->images[first + i];
            strips += png_strip_count(work.images[i].shape, batch->is_bare);
            work.end_strips[i] = strips;
        }
        launch(exec, kernel_of<encode_strips, THREADS, RESIDENT_BLOCKS>,
               {strips, THREADS, sizeof(Shared)}, work);
        work.strips += strips;
    }
    exec_release(exec, mark);
}

} // namespace

const PngKernels png_gpu = {encode};
