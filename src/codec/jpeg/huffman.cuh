// A JPEG scan's Huffman codes to coefficients, a piece to a thread.
//
// Where a piece's first code starts, and which coefficient of which block it is for, depends on all
// before it. But a walk that starts from a wrong guess soon falls into step with the true one. So
// each thread guesses, and walks again from where its neighbour ended until no start changes.
// Blocks of threads do the same among themselves. Only then is a start known, and coefficients
// written.
#pragma once

#include "gpu/block_scan.cuh"
#include "gpu/mailbox.cuh"

extern "C" {
#include "codec/jpeg/decode_gpu.h"
}

constexpr unsigned PIECES_PER_BLOCK = 256;
constexpr unsigned PIECE_BITS = 8 * JPEG_PIECE_BYTES;
// One more for a code that runs over the end, which also puts the pieces in different banks.
constexpr unsigned PIECE_WORDS = JPEG_PIECE_BYTES / 4 + 1;
// Walks that no other block's could overlap. A file that needs more is decoded sooner by the CPU.
constexpr unsigned MOST_SERIAL_WALKS = 1024;

struct Place {
    unsigned bit, coefficient, block_in_group;

    __device__ __forceinline__ explicit Place(unsigned packed)
        : bit(packed >> 9), coefficient(packed >> 3 & 63), block_in_group(packed & 7) {
    }

    // As the next piece sees it.
    __device__ __forceinline__ unsigned packed() const {
        return bit % PIECE_BITS << 9 | coefficient << 3 | block_in_group;
    }
};

// A tally is one number that adds up the blocks ended and each component's DC differences. A DC
// field starts at its middle, so that while values are in range no field borrows from another.
constexpr unsigned DC_FIELD_BITS = 13, MOST_DC_BITS = 11;
constexpr int DC_MIDDLE = 1 << (DC_FIELD_BITS - 1);
constexpr uint64_t RESTARTED = uint64_t{1} << 63;
static_assert(JPEG_BLOCK_COUNT_BITS + JPEG_COMPONENTS * DC_FIELD_BITS <= 63);

__device__ __forceinline__ uint64_t dc_in_tally(int value, unsigned component) {
    return uint64_t(value) << (JPEG_BLOCK_COUNT_BITS + component * DC_FIELD_BITS);
}

__device__ __forceinline__ int dc_of_tally(uint64_t tally, unsigned component) {
    uint64_t field = tally >> (JPEG_BLOCK_COUNT_BITS + component * DC_FIELD_BITS);
    return int(field % (1 << DC_FIELD_BITS)) - DC_MIDDLE;
}

__device__ __forceinline__ unsigned blocks_of_tally(uint64_t tally) {
    return unsigned(tally % (1 << JPEG_BLOCK_COUNT_BITS));
}

struct SumSinceRestart {
    __device__ __forceinline__ uint64_t operator()(uint64_t earlier, uint64_t later) const {
        return later & RESTARTED ? later : ((earlier + later) & ~RESTARTED) | (earlier & RESTARTED);
    }
};

// What a block of threads posts for the next.
struct Handover {
    Mailbox likely_place;
    Mailbox place; // and above it the serial walks so far
    Mailbox tally;
};

struct HuffmanShared {
    JpegCode codes[JPEG_COMPONENTS][2];
    unsigned words[PIECES_PER_BLOCK * PIECE_WORDS];
    unsigned starts[PIECES_PER_BLOCK + 1];
    uint64_t warp_tallies[PIECES_PER_BLOCK / WARP_LANES], tally_before;
    unsigned serial_walks;
};
static_assert(sizeof(HuffmanShared) <= 64 << 10, "Turing has no more");

struct Walker {
    const HuffmanShared &shared;
    JpegLayout layout;
    Place at;
    uint64_t tally;

    // `visit` gets the step, the component and the value, with the DC tallied but nothing passed.
    template <typename Visit>
    __device__ __forceinline__ void take_code(Visit visit) {
        const unsigned *words = shared.words + threadIdx.x * PIECE_WORDS + at.bit / 32;
        unsigned window = __funnelshift_l(words[1], words[0], at.bit);
        unsigned component = jpeg_component_of(layout, at.block_in_group);
        JpegStep step = jpeg_step_at(&shared.codes[component][at.coefficient != 0], window);
        int value = jpeg_value_at(window, step);
        tally += dc_in_tally(at.coefficient ? 0 : value, component);
        visit(step, component, value);
        at.bit += step.code_bits + step.value_bits;
        at.coefficient += step.advance;
        if (at.coefficient >= JPEG_BLOCK) {
            tally++;
            at.coefficient = 0;
            at.block_in_group =
                at.block_in_group + 1 < layout.group_blocks ? at.block_in_group + 1 : 0;
        }
    }
};

// The calling thread's piece.
struct Piece {
    HuffmanShared &shared;
    JpegLayout layout;
    JpegPiece label;    // no bits are left beyond the last piece
    bool has_own_start; // it begins an interval, or lies beyond the last piece
    unsigned start = 0;
    uint64_t own_tally = 0;

    __device__ __forceinline__ unsigned bits() const {
        return min(label.bits_left, PIECE_BITS);
    }

    // Returns where the next piece starts.
    __device__ __forceinline__ unsigned walk() {
        Walker walker = {shared, layout, Place(start), 0};
        while (walker.at.bit < bits())
            walker.take_code([](JpegStep, unsigned, int) {});
        own_tally = walker.tally & ~RESTARTED;
        return walker.at.packed();
    }

    // The whole block calls it after a change to `starts`, and each thread follows the one at
    // `source`. Returns the walks that took in turn.
    __device__ __forceinline__ unsigned settle(unsigned source) {
        for (unsigned walks = 0;; walks++) {
            __syncthreads();
            unsigned given = has_own_start ? 0 : shared.starts[source];
            if (!__syncthreads_or(given != start))
                return walks;
            if (given != start) {
                start = given;
                shared.starts[threadIdx.x + 1] = walk();
            }
        }
    }

    __device__ __forceinline__ unsigned first_block_of(unsigned interval) const {
        return min(interval * layout.groups_per_interval, jpeg_group_count(layout)) *
               layout.group_blocks;
    }

    __device__ __forceinline__ uint64_t tally_at_restart() const {
        uint64_t tally = RESTARTED + first_block_of(label.interval);
        for (unsigned component = 0; component < JPEG_COMPONENTS; component++)
            tally += dc_in_tally(DC_MIDDLE, component);
        return tally;
    }

    // False unless the codes are sound, and their interval's blocks end just in its last byte.
    __device__ __forceinline__ bool write(uint64_t tally_before, int16_t *coefficients) const {
        Walker walker = {shared, layout, Place(start), tally_before};
        unsigned end_block = first_block_of(label.interval + 1);
        bool is_sound = true;
        while (walker.at.bit < bits() && blocks_of_tally(walker.tally) < end_block)
            walker.take_code([&](JpegStep step, unsigned component, int value) {
                unsigned index = walker.at.coefficient + step.advance - 1;
                if (index == 0) {
                    value = dc_of_tally(walker.tally, component);
                    is_sound &= step.value_bits <= MOST_DC_BITS && abs(value) < 1 << MOST_DC_BITS;
                }
                is_sound &= step.advance != JPEG_BAD_ADVANCE && (index < JPEG_BLOCK || !value);
                if (value && index < JPEG_BLOCK)
                    coefficients[size_t{blocks_of_tally(walker.tally)} * JPEG_BLOCK + index] =
                        int16_t(value);
            });
        unsigned blocks = blocks_of_tally(walker.tally);
        return is_sound &&
               (blocks < end_block ? label.bits_left > PIECE_BITS
                                   : blocks == end_block && label.bits_left - walker.at.bit < 8);
    }
};

__device__ __forceinline__ void load_pieces(HuffmanShared &shared, const JpegScan &scan) {
    const unsigned *codes = reinterpret_cast<const unsigned *>(scan.tables->codes);
    for (unsigned i = threadIdx.x; i < sizeof shared.codes / sizeof *codes; i += PIECES_PER_BLOCK)
        memcpy(reinterpret_cast<unsigned *>(shared.codes) + i, codes + i, sizeof *codes);
    size_t first = size_t{blockIdx.x} * PIECES_PER_BLOCK;
    size_t count = min_size(scan.piece_count - first, PIECES_PER_BLOCK);
    const unsigned *words =
        reinterpret_cast<const unsigned *>(scan.bytes + first * JPEG_PIECE_BYTES);
    for (unsigned i = threadIdx.x; i < count * PIECE_WORDS; i += PIECES_PER_BLOCK)
        shared.words[i] = __byte_perm(words[i - i / PIECE_WORDS], 0, 0x0123);
    __syncthreads();
}

// Finds the true starts, and returns the serial walks up to this block's end. Beyond the most
// allowed, the starts are still guesses.
__device__ __forceinline__ unsigned find_starts(Piece &piece, unsigned flat_period, Handover *own) {
    HuffmanShared &shared = piece.shared;
    bool is_leader = threadIdx.x == 0, follows = is_leader && blockIdx.x > 0;
    // A flat area repeats a few bits, in which a wrong guess may last for ever. There a piece takes
    // its twin's start, so that the true walk need not cross them one by one.
    unsigned distance = piece.label.twin_distance;
    unsigned twin = distance <= threadIdx.x ? threadIdx.x - distance : threadIdx.x % flat_period;
    shared.starts[threadIdx.x + 1] = piece.walk();
    if (is_leader)
        shared.starts[0] = shared.serial_walks = 0;
    piece.settle(twin);

    if (is_leader)
        post(&own->likely_place, shared.starts[PIECES_PER_BLOCK]);
    if (follows)
        shared.starts[0] = unsigned(collect(&own[-1].likely_place));
    piece.settle(twin);

    if (follows) {
        uint64_t told = collect(&own[-1].place);
        shared.serial_walks = unsigned(told >> 32);
        if (shared.serial_walks <= MOST_SERIAL_WALKS)
            shared.starts[0] = unsigned(told);
    }
    unsigned serial_walks = piece.settle(twin);
    serial_walks += shared.serial_walks;
    if (serial_walks <= MOST_SERIAL_WALKS)
        serial_walks += piece.settle(threadIdx.x);
    if (is_leader)
        post(&own->place, uint64_t{serial_walks} << 32 | shared.starts[PIECES_PER_BLOCK]);
    return serial_walks;
}

__device__ __forceinline__ uint64_t find_tally_before(const Piece &piece, Handover *own) {
    HuffmanShared &shared = piece.shared;
    SumSinceRestart sum;
    uint64_t opening = piece.has_own_start ? piece.tally_at_restart() : 0;
    Prefix<uint64_t> tallies =
        block_scan(sum(opening, piece.own_tally), sum, uint64_t{0}, shared.warp_tallies);
    if (threadIdx.x == 0) {
        shared.tally_before = blockIdx.x ? collect(&own[-1].tally) : 0;
        post(&own->tally, sum(shared.tally_before, tallies.total));
    }
    __syncthreads();
    return sum(sum(shared.tally_before, tallies.before), opening);
}

// `handovers` and `coefficients` start as zero. A block's coefficients stay in zigzag order.
static __global__ void __launch_bounds__(PIECES_PER_BLOCK)
    decode_pieces(const JpegScan scan, Handover *handovers, int16_t *coefficients,
                  unsigned *is_declined) {
    HuffmanShared &shared = *dynamic_shared<HuffmanShared>();
    load_pieces(shared, scan);
    size_t index = size_t{blockIdx.x} * PIECES_PER_BLOCK + threadIdx.x;
    bool exists = index < scan.piece_count;
    JpegPiece label = exists ? scan.pieces[index] : JpegPiece{};
    Piece piece = {shared, scan.layout, label,
                   !exists || index == 0 || scan.pieces[index - 1].interval != label.interval};
    bool knows_start =
        find_starts(piece, scan.flat_period, handovers + blockIdx.x) <= MOST_SERIAL_WALKS;
    uint64_t tally_before = find_tally_before(piece, handovers + blockIdx.x);
    if (exists && !(knows_start && piece.write(tally_before, coefficients)))
        *is_declined = true;
}
