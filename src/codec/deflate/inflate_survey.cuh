// The survey finds where every token of a deflate stream starts and where its bytes go, without
// producing any bytes.
//
// The input is cut into segments. Each segment looks for its first position that reads as a dynamic
// block's header, and walks from there, block by block, until it comes to another segment's start.
// A start is true if the walk from the beginning of the stream leads to it.
#pragma once

#include "codec/deflate/inflate_codes.cuh"

extern "C" {
#include "codec/deflate/inflate_gpu.h"
}

constexpr unsigned WINDOW_THREADS = 256;
constexpr unsigned SEGMENT_BITS = 8u * (64 << 10);
// The number of words is odd, so that the subsequences of a warp lie in different banks.
constexpr unsigned SUBSEQUENCE_WORDS = 9, SUBSEQUENCE_BITS = 32 * SUBSEQUENCE_WORDS;
// A token has at most 48 bits, so this many bits can say how far one runs past a subsequence's end.
constexpr unsigned OVERRUN_BITS = 6;
constexpr unsigned NOWHERE = UINT32_MAX;

// A walk may take FREE_ROUNDS rounds, and one more for every BITS_PER_ROUND bits that it covers.
// The CPU would be faster for a stream that needs more.
constexpr unsigned FREE_ROUNDS = 2048, BITS_PER_ROUND = 2048, ROUNDS_PER_HEADER = 8;

struct Segment {
    unsigned start;     // NOWHERE if no header was found
    unsigned end, size; // the end is NOWHERE if the walk failed
    unsigned has_ended; // set if the walk passed the stream's last block
    unsigned base;      // the output offset if the start is true, or else NOWHERE
};

// A window is a part of a block. It holds either one subsequence for each thread, or the bytes of a
// stored block.
struct Window {
    unsigned segment, offset; // `offset` counts from the start of the segment's output
    unsigned bit, threads, stored_bytes;
    uint8_t lengths[CODE_LENGTHS];
    // The low OVERRUN_BITS bits say where a thread's first token starts in its subsequence. The
    // bits above them are the thread's output offset.
    unsigned thread_starts[WINDOW_THREADS];
};

struct Survey {
    InputBits input;
    unsigned first_bit, capacity;
    Segment *segments;
    Window *windows;
    unsigned window_capacity;
    InflateVerdict *verdict;
};

// About one bit position in 2,000 passes has_sound_precode. Reading a whole header takes long, so
// the candidates from several kilobytes are collected, and then read together.
constexpr unsigned SEARCH_THREADS = 512, WORDS_PER_SEARCH = 8 * SEARCH_THREADS;

static __device__ __forceinline__ void find_segment_start(unsigned index, const Survey &survey) {
    __shared__ unsigned found, likely[SEARCH_THREADS], likely_count;
    if (threadIdx.x == 0)
        found = index ? NOWHERE : survey.first_bit;
    InputBits input = survey.input;
    unsigned end = index ? min((index + 1) * SEGMENT_BITS, input.bits) : 0;
    for (unsigned turn = index * SEGMENT_BITS; turn < end; turn += 32 * WORDS_PER_SEARCH) {
        if (threadIdx.x == 0)
            likely_count = 0;
        __syncthreads();
        for (unsigned first = turn + 32 * threadIdx.x;
             first < min(turn + 32 * WORDS_PER_SEARCH, end); first += 32 * SEARCH_THREADS) {
            unsigned words[4];
#pragma unroll
            for (unsigned i = 0; i < COUNT_OF(words); i++)
                words[i] = input.peek(first + DEFLATE_BLOCK_TYPE_BITS + 32 * i);
            // A dynamic block that is not the last one starts with the bits 0, 0 and 1.
            for (unsigned bits =
                     ~input.peek(first) & ~input.peek(first + 1) & input.peek(first + 2);
                 bits; bits &= bits - 1) {
                unsigned offset = __ffs(int(bits)) - 1;
                if (!has_sound_precode(__funnelshift_r(words[0], words[1], offset),
                                       __funnelshift_r(words[1], words[2], offset),
                                       __funnelshift_r(words[2], words[3], offset)))
                    continue;
                unsigned slot = atomicAdd(&likely_count, 1u);
                // Dropping a candidate is harmless, since it only lengthens the walk before it.
                if (slot < SEARCH_THREADS)
                    likely[slot] = first + offset;
            }
        }
        __syncthreads();
        unsigned start = threadIdx.x < likely_count ? likely[threadIdx.x] : NOWHERE,
                 bit = start + DEFLATE_BLOCK_TYPE_BITS;
        bool has_found = start != NOWHERE && read_code_lengths(input, bit, nullptr);
        if (has_found)
            atomicMin(&found, start);
        if (__syncthreads_or(has_found))
            break;
    }
    if (threadIdx.x == 0)
        survey.segments[index] = {found, NOWHERE, 0, false, NOWHERE};
}

struct WindowText {
    BlockCodes codes;
    unsigned words[WINDOW_THREADS * SUBSEQUENCE_WORDS + 4];

    __device__ __forceinline__ void load(InputBits input, unsigned bit) {
        for (unsigned i = threadIdx.x; i < COUNT_OF(words); i += WINDOW_THREADS)
            words[i] = input.peek(bit + 32 * i);
    }

    // Visits the tokens that start in the calling thread's subsequence, beginning at its bit `bit`.
    // Returns the kind of the last token, and leaves `bit` just after that token.
    template <typename Visit>
    __device__ __forceinline__ TokenKind walk(unsigned &bit, Visit visit) const {
        const unsigned *own = words + threadIdx.x * SUBSEQUENCE_WORDS;
        while (bit < SUBSEQUENCE_BITS) {
            Token token = codes.take_token(own, bit);
            if (token.kind != TOKEN_BYTES)
                return token.kind;
            visit(token);
        }
        return TOKEN_BYTES;
    }
};

struct SurveyShared {
    WindowText text;
    uint8_t lengths[CODE_LENGTHS];
    // An entry holds the kind of a subsequence's last token in its low two bits, and the position
    // at which its walk ended above those.
    unsigned ends[WINDOW_THREADS];
    unsigned first_stops[WINDOW_THREADS / WARP_LANES], sums[WINDOW_THREADS / WARP_LANES];
    unsigned broadcast_value; // the value that thread 0 passes to the others
};

// This is the state of one segment's walk. Every thread of the block holds an identical copy.
struct SegmentWalk {
    SurveyShared &shared;
    const Survey &survey;
    unsigned index, start, bit, size = 0, rounds = 0;

    __device__ __forceinline__ unsigned broadcast(unsigned value) {
        __syncthreads();
        if (threadIdx.x == 0)
            shared.broadcast_value = value;
        __syncthreads();
        return shared.broadcast_value;
    }

    __device__ __forceinline__ bool has_rounds_left() const {
        return rounds <= FREE_ROUNDS + (bit - start) / BITS_PER_ROUND;
    }

    // Adds a window and returns it. Returns null if there is no room for the window or for its
    // bytes.
    __device__ __forceinline__ Window *add_window(unsigned bytes, unsigned threads) {
        unsigned number =
            broadcast(threadIdx.x == 0 ? atomicAdd(&survey.verdict->window_count, 1u) : 0);
        if (number >= survey.window_capacity)
            return nullptr;
        Window *window = survey.windows + number;
        if (threadIdx.x == 0) {
            window->segment = index, window->offset = size, window->bit = bit;
            window->threads = threads, window->stored_bytes = threads ? 0 : bytes;
        }
        size += bytes;
        return size <= survey.capacity ? window : nullptr;
    }

    __device__ __forceinline__ bool pass_stored_block() {
        bit = (bit + 7) / 8 * 8 + 8 * DEFLATE_STORED_SIZE_BYTES;
        unsigned sizes = survey.input.peek(bit - 8 * DEFLATE_STORED_SIZE_BYTES),
                 bytes = sizes & UINT16_MAX;
        bool is_sound = sizes == deflate_stored_size(bytes) && (!bytes || add_window(bytes, 0));
        bit += 8 * bytes;
        return is_sound;
    }

    // Finds where each thread's first token starts. Each thread first guesses that one starts
    // exactly where its subsequence does. A walk from a wrong guess soon falls into step with the
    // true one, so each thread walks again from where its neighbour ended, until no start changes.
    // Returns the last thread that is within the deflate block, or NOWHERE if the rounds ran out.
    __device__ __forceinline__ unsigned settle(unsigned &own_start, unsigned &own_size) {
        for (bool must_walk = true; rounds++, has_rounds_left();) {
            if (must_walk) {
                unsigned end = own_start;
                own_size = 0;
                TokenKind kind =
                    shared.text.walk(end, [&](Token token) { own_size += token.size; });
                shared.ends[threadIdx.x] = end << 2 | kind;
            }
            unsigned stops = __ballot_sync(ALL_LANES, shared.ends[threadIdx.x] & 3),
                     last = WINDOW_THREADS - 1;
            if (threadIdx.x % WARP_LANES == 0)
                shared.first_stops[threadIdx.x / WARP_LANES] =
                    stops ? threadIdx.x + __ffs(int(stops)) - 1 : last;
            __syncthreads();
            for (unsigned stop : shared.first_stops)
                last = min(last, stop);
            unsigned before = threadIdx.x ? shared.ends[threadIdx.x - 1] : SUBSEQUENCE_BITS << 2;
            must_walk = !(before & 3) && (before >> 2) - SUBSEQUENCE_BITS != own_start;
            own_start = must_walk ? (before >> 2) - SUBSEQUENCE_BITS : own_start;
            if (!__syncthreads_or(must_walk && threadIdx.x <= last))
                return last;
        }
        return NOWHERE;
    }

    __device__ __forceinline__ TokenKind pass_window() {
        shared.text.load(survey.input, bit);
        __syncthreads();
        unsigned own_start = 0, own_size = 0, last = settle(own_start, own_size);
        if (last == NOWHERE)
            return TOKEN_BAD;
        unsigned end = shared.ends[last];
        Prefix<unsigned> sizes =
            block_scan(threadIdx.x <= last ? own_size : 0, Plus{}, 0u, shared.sums);
        if (sizes.total) {
            Window *window = add_window(sizes.total, last + 1);
            if (!window)
                return TOKEN_BAD;
            window->thread_starts[threadIdx.x] = sizes.before << OVERRUN_BITS | own_start;
            for (unsigned i = threadIdx.x; i < CODE_LENGTHS; i += WINDOW_THREADS)
                window->lengths[i] = shared.lengths[i];
        }
        bit += last * SUBSEQUENCE_BITS + (end >> 2);
        return bit <= survey.input.bits ? TokenKind(end & 3) : TOKEN_BAD;
    }

    __device__ __forceinline__ bool pass_coded_block(unsigned type) {
        __syncthreads();
        for (unsigned i = threadIdx.x; i < CODE_LENGTHS; i += WINDOW_THREADS)
            shared.lengths[i] = type == FIXED_BLOCK ? fixed_code_length(i) : 0;
        __syncthreads();
        if (type == DYNAMIC_BLOCK) {
            bool is_sound = threadIdx.x == 0 && has_sound_precode(survey.input, bit) &&
                            read_code_lengths(survey.input, bit, shared.lengths);
            bit = broadcast(is_sound ? bit : NOWHERE);
            rounds += ROUNDS_PER_HEADER;
            if (bit == NOWHERE)
                return false;
        }
        shared.text.codes.build(shared.lengths);
        TokenKind kind = TOKEN_BYTES;
        while (kind == TOKEN_BYTES)
            kind = pass_window();
        return kind == TOKEN_END_OF_BLOCK;
    }
};

static __device__ __forceinline__ void walk_segment(unsigned index, const Survey &survey) {
    Segment *segment = survey.segments + index;
    SegmentWalk walk = {*dynamic_shared<SurveyShared>(), survey, index, segment->start,
                        segment->start};
    if (walk.start >= survey.input.bits)
        return;
    bool has_ended;
    do {
        unsigned opening = survey.input.peek(walk.bit), type = opening >> 1 & 3;
        has_ended = opening & 1;
        walk.bit += DEFLATE_BLOCK_TYPE_BITS;
        walk.rounds++;
        bool is_sound = type == STORED_BLOCK ? walk.pass_stored_block()
                                             : type <= DYNAMIC_BLOCK && walk.pass_coded_block(type);
        if (!is_sound || walk.bit >= survey.input.bits || !walk.has_rounds_left())
            return;
    } while (!has_ended && survey.segments[walk.bit / SEGMENT_BITS].start != walk.bit);
    if (threadIdx.x == 0)
        segment->end = walk.bit, segment->size = walk.size, segment->has_ended = has_ended;
}

// Follows the true segments from the start of the stream, and gives each its output offset. A
// single thread runs this.
static __device__ __forceinline__ void link_segments(unsigned, const Survey &survey) {
    unsigned bit = survey.first_bit, size = 0, has_ended = false;
    for (unsigned index = 0; !has_ended; index = bit / SEGMENT_BITS) {
        Segment segment = survey.segments[index];
        if (segment.end == NOWHERE || segment.size > survey.capacity - size)
            break;
        survey.segments[index].base = size;
        size += segment.size;
        bit = segment.end;
        has_ended = segment.has_ended;
    }
    survey.verdict->end_bit = bit, survey.verdict->size = size,
    survey.verdict->has_ended = has_ended;
}
