// This file decodes a JPEG scan's Huffman codes to coefficients, with one thread for each
// subsequence.
//
// Where a subsequence's first code starts, and which coefficient of which block it is for, depends
// on everything before it. But a walk that starts from a wrong guess soon falls into step with the
// true one. So each thread guesses, and then walks again from where its neighbour ended until no
// start changes. Thread blocks do the same among themselves. Only then are the starts known and the
// coefficients written.
//
// If all components share their codes, nothing corrects a wrong guess of the block within the MCU.
// The walks then leave that out, and it follows afterwards from the number of blocks before.
#pragma once

#include "codec/jpeg/coefficients.cuh"
#include "gpu/block_scan.cuh"
#include "gpu/mailbox.cuh"

extern "C" {
#include "codec/jpeg/decode_gpu.h"
}

constexpr unsigned SUBSEQUENCES_PER_BLOCK = 256;
constexpr unsigned SUBSEQUENCE_BITS = 8 * JPEG_SUBSEQUENCE_BYTES;
// The extra word holds a code that runs over the end. It also puts the subsequences in different
// banks.
constexpr unsigned SUBSEQUENCE_WORDS = JPEG_SUBSEQUENCE_BYTES / 4 + 1;
// This limits the walks that must run one after another, through all thread blocks. The CPU is
// faster for a file that needs more.
constexpr unsigned MAX_SERIAL_WALKS = 256;
// A guess that has not settled after this many walks is left for the serial walks to correct.
constexpr unsigned MAX_GUESSING_WALKS = 32;

struct ScanPosition {
    unsigned bit, coefficient, block_in_mcu;

    __device__ __forceinline__ explicit ScanPosition(unsigned packed)
        : bit(packed >> 9), coefficient(packed >> 3 & 63), block_in_mcu(packed & 7) {
    }

    // Packs the position, with the bit counted from the start of the next subsequence.
    __device__ __forceinline__ unsigned packed(bool has_block) const {
        return bit % SUBSEQUENCE_BITS << 9 | coefficient << 3 | (has_block ? block_in_mcu : 0);
    }
};

// A tally packs several sums into one number: the count of finished blocks, and each component's DC
// differences. A DC field starts at the middle of its range, so that it never borrows from another
// field while its values are valid.
constexpr unsigned DC_FIELD_BITS = 13;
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

// Each thread block posts these values for the next one.
struct Handover {
    Mailbox likely_position;
    // The high 32 bits hold the number of serial walks so far.
    Mailbox position;
    Mailbox block_count; // This is posted only if the components share their codes.
    Mailbox tally;
};

struct HuffmanShared {
    JpegCode codes[JPEG_COMPONENTS][2];
    unsigned words[SUBSEQUENCES_PER_BLOCK * SUBSEQUENCE_WORDS];
    unsigned starts[SUBSEQUENCES_PER_BLOCK + 1];
    uint64_t warp_tallies[SUBSEQUENCES_PER_BLOCK / WARP_LANES], tally_before;
    unsigned serial_walks;
};
static_assert(sizeof(HuffmanShared) <= 64 << 10, "Turing has no more");

struct Walker {
    const HuffmanShared &shared;
    JpegLayout layout;
    ScanPosition at;
    uint64_t tally;

    // Decodes one code, and calls `visit` with its symbol, component and value. During the call,
    // the tally already includes a DC difference, but `at` has not moved yet.
    template <typename Visit>
    __device__ __forceinline__ void take_code(Visit visit) {
        const unsigned *words = shared.words + threadIdx.x * SUBSEQUENCE_WORDS + at.bit / 32;
        unsigned window = __funnelshift_l(words[1], words[0], at.bit);
        unsigned component = jpeg_component_of(layout, at.block_in_mcu);
        JpegSymbol symbol = jpeg_symbol_at(&shared.codes[component][at.coefficient != 0], window);
        int value = jpeg_value_at(window, symbol);
        tally += dc_in_tally(at.coefficient ? 0 : value, component);
        visit(symbol, component, value);
        at.bit += symbol.code_bits + symbol.value_bits;
        at.coefficient += symbol.advance;
        if (at.coefficient >= JPEG_BLOCK) {
            tally++;
            at.coefficient = 0;
            at.block_in_mcu = at.block_in_mcu + 1 < layout.blocks_per_mcu ? at.block_in_mcu + 1 : 0;
        }
    }
};

// This is the state of the calling thread's subsequence.
struct Subsequence {
    HuffmanShared &shared;
    JpegLayout layout;
    const JpegOpening &opening;
    // A thread beyond the last subsequence has a label with no bits left.
    JpegSubsequence label;
    // The start is known if the subsequence begins an interval, or lies beyond the last one.
    bool has_own_start, shares_codes;
    unsigned start;
    uint64_t own_tally = 0;

    __device__ __forceinline__ unsigned bits() const {
        return min(label.bits_left, SUBSEQUENCE_BITS);
    }

    // Walks the subsequence from `start`, and returns where the next one starts.
    __device__ __forceinline__ unsigned walk() {
        Walker walker = {shared, layout, ScanPosition(start), 0};
        while (walker.at.bit < bits())
            walker.take_code([](JpegSymbol, unsigned, int) {});
        own_tally = walker.tally & ~RESTARTED;
        return walker.at.packed(!shares_codes);
    }

    // Repeats the walks until no start changes, with each thread taking its start from
    // `starts[source]`. The whole thread block calls this after a change to `starts`. Returns the
    // number of rounds, which exceeds `most` if it gave up.
    __device__ __forceinline__ unsigned settle(unsigned source, unsigned most) {
        for (unsigned walks = 0;; walks++) {
            __syncthreads();
            unsigned given = has_own_start ? start : shared.starts[source];
            if (!__syncthreads_or(given != start) || walks > most)
                return walks;
            if (given != start) {
                start = given;
                shared.starts[threadIdx.x + 1] = walk();
            }
        }
    }

    __device__ __forceinline__ unsigned first_block_of(unsigned interval) const {
        return min(interval ? interval * layout.mcus_per_interval - opening.mcus_passed : 0,
                   jpeg_mcu_count(layout)) *
               layout.blocks_per_mcu;
    }

    __device__ __forceinline__ uint64_t tally_at_restart() const {
        uint64_t tally = RESTARTED + first_block_of(label.interval);
        for (unsigned component = 0; component < JPEG_COMPONENTS; component++)
            tally += dc_in_tally(DC_MIDDLE + (label.interval ? 0 : opening.last_dc[component]),
                                 component);
        return tally;
    }

    // Writes the subsequence's coefficients. Returns false if a code is invalid, or if the
    // interval's blocks do not end exactly in its last byte.
    __device__ __forceinline__ bool write(uint64_t tally_before,
                                          const CoefficientStore &coefficients) const {
        Walker walker = {shared, layout, ScanPosition(start), tally_before};
        unsigned end_block = first_block_of(label.interval + 1);
        bool is_sound = true;
        while (walker.at.bit < bits() && blocks_of_tally(walker.tally) < end_block)
            walker.take_code([&](JpegSymbol symbol, unsigned component, int value) {
                unsigned index = walker.at.coefficient + symbol.advance - 1;
                if (index == 0) {
                    value = dc_of_tally(walker.tally, component);
                    is_sound &=
                        symbol.value_bits <= JPEG_MAX_DC_BITS && abs(value) < 1 << JPEG_MAX_DC_BITS;
                }
                is_sound &= symbol.advance != JPEG_BAD_ADVANCE && (index < JPEG_BLOCK || !value);
                int16_t *block = coefficients.block_of_file(blocks_of_tally(walker.tally));
                if (block && value && index < JPEG_BLOCK)
                    block[index] = int16_t(value);
            });
        unsigned blocks = blocks_of_tally(walker.tally);
        return is_sound &&
               (blocks < end_block ? label.bits_left > SUBSEQUENCE_BITS
                                   : blocks == end_block && label.bits_left - walker.at.bit < 8);
    }
};

__device__ __forceinline__ void load_subsequences(unsigned block_index, HuffmanShared &shared,
                                                  const JpegScan &scan) {
    const unsigned *codes = reinterpret_cast<const unsigned *>(scan.tables->codes);
    for (unsigned i = threadIdx.x; i < sizeof shared.codes / sizeof *codes;
         i += SUBSEQUENCES_PER_BLOCK)
        memcpy(reinterpret_cast<unsigned *>(shared.codes) + i, codes + i, sizeof *codes);
    size_t first = size_t{block_index} * SUBSEQUENCES_PER_BLOCK;
    size_t count = min_size(scan.subsequence_count - first, SUBSEQUENCES_PER_BLOCK);
    const unsigned *words =
        reinterpret_cast<const unsigned *>(scan.bytes + first * JPEG_SUBSEQUENCE_BYTES);
    for (unsigned i = threadIdx.x; i < count * SUBSEQUENCE_WORDS; i += SUBSEQUENCES_PER_BLOCK)
        shared.words[i] = __byte_perm(words[i - i / SUBSEQUENCE_WORDS], 0, 0x0123);
    __syncthreads();
}

// Finds the true starts, and returns the number of serial walks up to the end of this thread block.
// If that exceeds MAX_SERIAL_WALKS, the starts are still guesses.
__device__ __forceinline__ unsigned find_starts(unsigned block_index, Subsequence &subsequence,
                                                unsigned flat_period, Handover *own) {
    HuffmanShared &shared = subsequence.shared;
    bool is_leader = threadIdx.x == 0, follows = is_leader && block_index > 0;
    // A flat area repeats the same few bits, so a wrong guess may never fall into step there. A
    // subsequence in such an area takes its twin's start, so that the true walk need not cross the
    // subsequences one by one.
    unsigned distance = subsequence.label.twin_distance;
    unsigned twin = distance <= threadIdx.x ? threadIdx.x - distance : threadIdx.x % flat_period;
    shared.starts[threadIdx.x + 1] = subsequence.walk();
    if (is_leader)
        shared.starts[0] = shared.serial_walks = 0;
    subsequence.settle(twin, MAX_GUESSING_WALKS);

    if (is_leader)
        post(&own->likely_position, shared.starts[SUBSEQUENCES_PER_BLOCK]);
    if (follows)
        shared.starts[0] = unsigned(collect(&own[-1].likely_position));
    subsequence.settle(twin, MAX_GUESSING_WALKS);

    if (follows) {
        uint64_t posted = collect(&own[-1].position);
        shared.serial_walks = unsigned(posted >> 32);
        if (shared.serial_walks <= MAX_SERIAL_WALKS)
            shared.starts[0] = unsigned(posted);
    }
    __syncthreads();
    unsigned serial_walks = shared.serial_walks;
    if (serial_walks <= MAX_SERIAL_WALKS)
        serial_walks += subsequence.settle(twin, MAX_SERIAL_WALKS - serial_walks);
    if (serial_walks <= MAX_SERIAL_WALKS)
        serial_walks += subsequence.settle(threadIdx.x, MAX_SERIAL_WALKS - serial_walks);
    if (is_leader)
        post(&own->position, uint64_t{serial_walks} << 32 | shared.starts[SUBSEQUENCES_PER_BLOCK]);
    return serial_walks;
}

__device__ __forceinline__ uint64_t find_tally_before(unsigned block_index,
                                                      const Subsequence &subsequence, Handover *own,
                                                      Mailbox Handover::*mailbox) {
    HuffmanShared &shared = subsequence.shared;
    SumSinceRestart sum;
    uint64_t opening = subsequence.has_own_start ? subsequence.tally_at_restart() : 0;
    Prefix<uint64_t> tallies =
        block_scan(sum(opening, subsequence.own_tally), sum, uint64_t{0}, shared.warp_tallies);
    if (threadIdx.x == 0) {
        shared.tally_before = block_index ? collect(&(own[-1].*mailbox)) : 0;
        post(&(own->*mailbox), sum(shared.tally_before, tallies.total));
    }
    __syncthreads();
    return sum(sum(shared.tally_before, tallies.before), opening);
}

// `handovers` and `coefficients` start as zero. A block's coefficients stay in zigzag order.
static __device__ __forceinline__ void
decode_subsequences(unsigned block_index, const JpegScan &scan, Handover *handovers,
                    const CoefficientStore &coefficients, unsigned *is_declined) {
    HuffmanShared &shared = *dynamic_shared<HuffmanShared>();
    load_subsequences(block_index, shared, scan);
    size_t index = size_t{block_index} * SUBSEQUENCES_PER_BLOCK + threadIdx.x;
    bool exists = index < scan.subsequence_count;
    JpegSubsequence label = exists ? scan.subsequences[index] : JpegSubsequence{};
    Subsequence subsequence = {shared,
                               scan.layout,
                               scan.opening,
                               label,
                               !exists || index == 0 ||
                                   scan.subsequences[index - 1].interval != label.interval,
                               scan.shares_codes,
                               index ? 0 : scan.opening.bit << 9};
    Handover *own = handovers + block_index;
    bool knows_start =
        find_starts(block_index, subsequence, scan.flat_period, own) <= MAX_SERIAL_WALKS;
    if (scan.shares_codes) {
        uint64_t before = find_tally_before(block_index, subsequence, own, &Handover::block_count);
        subsequence.start |= blocks_of_tally(before) % scan.layout.blocks_per_mcu;
        subsequence.walk(); // This gives each DC difference to its true component.
        __syncthreads();
    }
    uint64_t tally_before = find_tally_before(block_index, subsequence, own, &Handover::tally);
    if (exists && !(knows_start && subsequence.write(tally_before, coefficients)))
        *is_declined = true;
}
