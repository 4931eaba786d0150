// This file decodes a progressive JPEG's scans to coefficients, with one warp for each scan.
//
// A refinement's codes can be followed only by knowing which coefficients of each block are set, so
// no walk can start in the middle. The warp therefore takes a group of 32 blocks at a time. It
// walks their codes only to find where each block starts, and then each lane decodes one block. All
// of a file's scans run at once, with each refinement a little behind the scans that it refines.
#pragma once

#include "codec/jpeg/coefficients.cuh"
#include "codec/jpeg/progressive_blocks.cuh"
#include "gpu/block_scan.cuh"

// The walk's steps are looked up in advance for this many bits. That is more than any block has.
constexpr unsigned STEP_WINDOW_BITS = 2048;
// A code, its value and its correction bits may lead this far beyond the window.
constexpr unsigned STEP_MARGIN_BITS = 96;
// The rows are an odd number of words apart, which puts them in different banks.
constexpr unsigned HISTORY_ROW_BYTES = JPEG_BLOCK + 4;
// A scan says how far it is after this many blocks, since it must first wait for its writes.
constexpr unsigned BLOCKS_PER_REPORT = 4 * WARP_LANES;
constexpr unsigned SCAN_ENDED = UINT32_MAX;

// All of these start as zero.
struct ProgressiveState {
    CoefficientStore coefficients;
    unsigned long long *set_masks; // for each block, a bit for each AC coefficient that is not zero
    unsigned *blocks_done;         // for each scan
};

struct AcShared {
    JpegCode code;
    // These describe the code that would start at each bit of the window. Its length includes its
    // value, and is 0 in the margin. A code that ends blocks advances by JPEG_BLOCK plus the number
    // of bits that count them.
    alignas(4) uint8_t lengths[STEP_WINDOW_BITS + STEP_MARGIN_BITS];
    alignas(4) uint8_t advances[STEP_WINDOW_BITS + STEP_MARGIN_BITS];
    // These hold the History of each block of the group.
    uint8_t set_before[WARP_LANES * HISTORY_ROW_BYTES], reaches[WARP_LANES];
    // This counts the set coefficients of the group's earlier blocks.
    uint16_t set_in_earlier_blocks[WARP_LANES + 1];
};

union ProgressiveShared {
    JpegCode dc_codes[JPEG_COMPONENTS];
    AcShared ac;
};

// Returns the number that the scan's block at `index` has in a sequential file.
__device__ __forceinline__ unsigned block_of(const ProgressiveScan &scan, JpegLayout layout,
                                             unsigned index) {
    if (!scan.luma_blocks_across)
        return index / scan.blocks_per_mcu * layout.blocks_per_mcu +
               scan.blocks_in_mcu[index % scan.blocks_per_mcu];
    unsigned x = index % scan.luma_blocks_across, y = index / scan.luma_blocks_across;
    unsigned mcu = y / layout.luma_down * layout.mcus_across + x / layout.luma_across;
    return mcu * layout.blocks_per_mcu + y % layout.luma_down * layout.luma_across +
           x % layout.luma_across;
}

// The whole warp calls this. A scan that sees the count also sees what the warp has written.
__device__ __forceinline__ void report_progress(volatile unsigned *blocks_done, unsigned count) {
    __threadfence();
    __syncwarp();
    if (threadIdx.x == 0)
        *blocks_done = count;
}

// A group is `count` blocks of one restart interval, from the scan's block at `index` on.
struct BlockGroup {
    unsigned index, count;
    unsigned own_block; // the calling lane's, if it has one

    __device__ __forceinline__ bool has_own() const {
        return threadIdx.x < count;
    }
};

// The whole warp calls the decoders below, and their members are the same in all lanes. Each
// `decode` moves `bit` past a group, and returns false in a lane that finds damage.
struct ScanDecoder {
    const ProgressiveScan &scan;
    const ProgressiveState &state;
    CodedBits coded;
    unsigned bit = 0;

    __device__ __forceinline__ unsigned *coefficients_of(BlockGroup group) const {
        return reinterpret_cast<unsigned *>(state.coefficients.block_of_file(group.own_block));
    }
};

struct DcDecoder : ScanDecoder {
    const JpegCode *codes;
    int predictions[JPEG_COMPONENTS] = {};

    // Returns where the calling lane's block starts.
    __device__ __forceinline__ unsigned walk(BlockGroup group, unsigned own_code) {
        unsigned second = __ballot_sync(ALL_LANES, own_code == 1);
        unsigned third = __ballot_sync(ALL_LANES, own_code == 2), start = bit;
        for (unsigned i = 0; i < group.count; i++) {
            start = i == threadIdx.x ? bit : start;
            JpegSymbol symbol =
                jpeg_symbol_at(&codes[(second >> i & 1) + 2 * (third >> i & 1)], coded.at(bit));
            bit += symbol.code_bits + symbol.value_bits;
        }
        return start;
    }

    __device__ __forceinline__ bool decode(BlockGroup group) {
        if (scan.refines) {
            if (group.has_own() && coded.at(bit + threadIdx.x) >> 31)
                set_bits(coefficients_of(group), 0, 1u << scan.low_bit);
            bit += group.count;
            return true;
        }
        unsigned own_code = scan.code_of_block[(group.index + threadIdx.x) % scan.blocks_per_mcu];
        unsigned window = coded.at(walk(group, own_code));
        JpegSymbol symbol = jpeg_symbol_at(&codes[own_code], window);
        int difference = group.has_own() ? jpeg_value_at(window, symbol) : 0, value = 0;
#pragma unroll
        for (unsigned i = 0; i < JPEG_COMPONENTS; i++) {
            int sum = predictions[i] + warp_scan(i == own_code ? difference : 0, Plus{});
            value = i == own_code ? sum : value;
            predictions[i] = warp_total(sum);
        }
        if (!group.has_own())
            return true;
        set_bits(coefficients_of(group), 0, uint16_t(unsigned(value) << scan.low_bit));
        return symbol.advance != JPEG_BAD_ADVANCE && unsigned(abs(value)) < AC_SIGN >> scan.low_bit;
    }

    __device__ __forceinline__ bool end_interval() {
        for (int &prediction : predictions)
            prediction = 0;
        return true;
    }
};

struct BlockStart {
    unsigned bit;
    bool has_codes; // Otherwise an earlier block's code has ended this block too.
};

template <bool REFINES>
struct AcDecoder : ScanDecoder {
    AcShared &shared;
    unsigned *own_blocks_done;
    unsigned first = scan.first, last = scan.last;
    unsigned window_start = 0 - STEP_WINDOW_BITS;
    unsigned ended_blocks = 0; // The last code has ended this many of the next blocks.
    unsigned ready_blocks = 0; // The scans that this one refines have done this many blocks.

    // Moves the window to `bit`.
    __device__ __forceinline__ void look_up_steps() {
        constexpr unsigned BITS_PER_LANE = 4, ROUND_BITS = BITS_PER_LANE * WARP_LANES;
        window_start = bit;
        unsigned windows[STEP_WINDOW_BITS / ROUND_BITS];
#pragma unroll
        for (unsigned round = 0; round < COUNT_OF(windows); round++)
            windows[round] = coded.at(bit + round * ROUND_BITS + threadIdx.x * BITS_PER_LANE);
        __syncwarp();
#pragma unroll
        for (unsigned round = 0; round < COUNT_OF(windows); round++) {
            JpegSymbol symbols[BITS_PER_LANE];
            bool has_long_code = false;
#pragma unroll
            for (unsigned i = 0; i < BITS_PER_LANE; i++) {
                symbols[i] =
                    shared.code.short_symbols[windows[round] << i >> (32 - JPEG_SHORT_CODE_BITS)];
                has_long_code |= !symbols[i].code_bits;
            }
            unsigned lengths = 0, advances = 0, at = round * WARP_LANES + threadIdx.x;
#pragma unroll
            for (unsigned i = 0; i < BITS_PER_LANE; i++)
                add_step(symbols[i], i, lengths, advances);
            if (has_long_code) {
                lengths = advances = 0;
#pragma unroll 1
                for (unsigned i = 0; i < BITS_PER_LANE; i++)
                    add_step(jpeg_symbol_at(&shared.code, windows[round] << i), i, lengths,
                             advances);
            }
            reinterpret_cast<unsigned *>(shared.lengths)[at] = lengths;
            reinterpret_cast<unsigned *>(shared.advances)[at] = advances;
        }
        __syncwarp();
    }

    static __device__ __forceinline__ void add_step(JpegSymbol symbol, unsigned byte,
                                                    unsigned &lengths, unsigned &advances) {
        unsigned advance =
            symbol.advance < JPEG_BLOCK ? symbol.advance : JPEG_BLOCK + symbol.value_bits;
        lengths |= unsigned(symbol.code_bits + symbol.value_bits) << 8 * byte;
        advances |= advance << 8 * byte;
    }

    __device__ __forceinline__ void wait_for_earlier_scans(unsigned blocks) {
        if (ready_blocks >= blocks)
            return;
        const volatile unsigned *done = state.blocks_done;
        for (;; __nanosleep(4000)) {
            unsigned least = SCAN_ENDED;
            for (unsigned i = first + threadIdx.x; i <= last; i += WARP_LANES)
                least = min(least, unsigned{done[scan.earlier_scans[i]]});
            ready_blocks = ~warp_total(warp_scan(~least, Greater{}));
            if (ready_blocks >= blocks)
                break;
        }
        __threadfence();
        __syncwarp();
    }

    __device__ __forceinline__ uint64_t band() const {
        return (UINT64_MAX << first) & (UINT64_MAX >> (JPEG_BLOCK - 1 - last));
    }

    __device__ __forceinline__ History load_history(BlockGroup group) {
        wait_for_earlier_scans(group.index + group.count);
        History history = {group.has_own() ? __ldcg(state.set_masks + group.own_block) & band() : 0,
                           0, shared.set_before + threadIdx.x * HISTORY_ROW_BYTES};
        unsigned set_count = unsigned(__popcll(history.set));
        unsigned total = warp_scan(set_count, Plus{});
        __syncwarp();
        uint64_t rest = history.set >> first;
#pragma unroll 8
        for (unsigned passed = 0; passed <= last - first; passed++, rest >>= 1) {
            history.set_before[history.zeros + 1] = uint8_t(passed - history.zeros);
            history.zeros += ~unsigned(rest) & 1;
        }
        history.set_before[history.zeros + 1] = uint8_t(set_count);
        shared.reaches[threadIdx.x] = uint8_t(history.reach(last));
        shared.set_in_earlier_blocks[threadIdx.x + 1] = uint16_t(total);
        __syncwarp();
        return history;
    }

    // Moves past the codes of the group's block `i`. Returns false, and stays, if they do not all
    // start within the window. Nothing is checked here, since a lane follows the same codes later.
    __device__ __forceinline__ bool skip_block(unsigned i) {
        unsigned place = REFINES ? i * HISTORY_ROW_BYTES : first;
        unsigned end = REFINES ? place + shared.reaches[i] : last + 1;
        unsigned next = min(bit - window_start, STEP_WINDOW_BITS), without_corrections = next;
        unsigned at, length, advance;
        do {
            at = next;
            length = shared.lengths[at];
            advance = shared.advances[at];
            place = min(place + advance, end);
            without_corrections += length;
            next = without_corrections + (REFINES ? shared.set_before[place] : 0);
        } while (place < end);
        if (!length)
            return false;
        if (advance > JPEG_BLOCK) {
            unsigned count_bits = advance - JPEG_BLOCK;
            unsigned count = coded.at(window_start + at + length - count_bits) >> (32 - count_bits);
            ended_blocks = (1u << count_bits) + count - 1;
        }
        bit = window_start + next;
        return true;
    }

    __device__ __forceinline__ BlockStart walk(BlockGroup group) {
        BlockStart own = {};
        for (unsigned i = 0; i < group.count;) {
            if (ended_blocks) {
                unsigned count = min(ended_blocks, group.count - i);
                if (REFINES) {
                    const uint16_t *earlier = shared.set_in_earlier_blocks;
                    if (threadIdx.x >= i)
                        own.bit = bit + earlier[threadIdx.x] - earlier[i];
                    bit += earlier[i + count] - earlier[i];
                }
                ended_blocks -= count;
                i += count;
                continue;
            }
            if (threadIdx.x == i)
                own = {bit, true};
            if (skip_block(i))
                i++;
            else
                look_up_steps();
        }
        return own;
    }

    __device__ __forceinline__ bool decode(BlockGroup group) {
        History history = REFINES ? load_history(group) : History{};
        BlockStart start = walk(group);
        BlockDecoder own = {shared.code, coded, first, last, scan.low_bit, coefficients_of(group),
                            start.bit};
        bool is_sound = !start.has_codes ||
                        (REFINES ? own.decode_new_coefficients(history) : own.decode_first_bits());
        if (REFINES)
            own.correct(history.set);
        if (scan.is_refined) {
            if (own.newly_set)
                atomicOr(state.set_masks + group.own_block, own.newly_set);
            unsigned done = group.index + group.count;
            if (done / BLOCKS_PER_REPORT != group.index / BLOCKS_PER_REPORT)
                report_progress(own_blocks_done, done);
        }
        return is_sound;
    }

    __device__ __forceinline__ bool end_interval() const {
        return !ended_blocks;
    }
};

// Returns false if a code is invalid, or if an interval's blocks do not end in its last byte.
template <typename Decoder>
__device__ __forceinline__ bool decode_intervals(const ProgressiveJpeg &jpeg, Decoder decoder) {
    const ProgressiveScan &scan = decoder.scan;
    const uint32_t *starts = jpeg.interval_starts + scan.first_interval;
    for (unsigned index = 0; index < scan.block_count; starts++) {
        unsigned end = min(index + scan.blocks_per_interval, scan.block_count), end_bit = starts[1];
        decoder.bit = starts[0];
        while (index < end) {
            unsigned count = min(end - index, WARP_LANES);
            unsigned own_block = block_of(scan, jpeg.layout, index + min(threadIdx.x, count - 1));
            bool is_sound = decoder.decode({index, count, own_block});
            if (!__all_sync(ALL_LANES, is_sound) || decoder.bit > end_bit)
                return false;
            index += count;
        }
        if (!decoder.end_interval() || end_bit - decoder.bit >= 8)
            return false;
    }
    return true;
}

static __device__ __forceinline__ void decode_scan(unsigned scan_index, const ProgressiveJpeg &jpeg,
                                                   const ProgressiveState &state,
                                                   unsigned *is_declined) {
    ProgressiveShared &shared = *dynamic_shared<ProgressiveShared>();
    const ProgressiveScan &scan = jpeg.scans[scan_index];
    // Both members of the union start with their codes.
    const unsigned *codes = reinterpret_cast<const unsigned *>(jpeg.codes + scan.first_code);
    for (unsigned i = threadIdx.x; i < scan.code_count * sizeof(JpegCode) / sizeof *codes;
         i += WARP_LANES)
        memcpy(reinterpret_cast<unsigned *>(&shared) + i, codes + i, sizeof *codes);
    if (scan.first) {
        for (unsigned i = threadIdx.x; i < STEP_MARGIN_BITS; i += WARP_LANES) {
            shared.ac.lengths[STEP_WINDOW_BITS + i] = 0;
            shared.ac.advances[STEP_WINDOW_BITS + i] = JPEG_BLOCK;
        }
        if (threadIdx.x == 0)
            shared.ac.set_in_earlier_blocks[0] = 0;
    }
    __syncwarp();
    ScanDecoder common = {
        scan,
        state,
        {reinterpret_cast<const unsigned *>(jpeg.bytes), unsigned((jpeg.used.bytes - 1) / 4)}};
    unsigned *done = state.blocks_done + scan_index;
    bool is_sound = !scan.first ? decode_intervals(jpeg, DcDecoder{common, shared.dc_codes})
                    : scan.refines
                        ? decode_intervals(jpeg, AcDecoder<true>{common, shared.ac, done})
                        : decode_intervals(jpeg, AcDecoder<false>{common, shared.ac, done});
    // Even after damage, no later scan may be left waiting.
    report_progress(done, SCAN_ENDED);
    if (!is_sound && threadIdx.x == 0)
        *is_declined = true;
}
