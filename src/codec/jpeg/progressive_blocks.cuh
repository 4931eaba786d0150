// These functions decode what one scan of a progressive JPEG has for one block, as ITU-T T.81
// defines it in G.1.2. Each is called by one thread that knows where the block's codes start.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "codec/jpeg/progressive_gpu.h"
}

// An AC coefficient is kept as this sign and a magnitude, and a DC coefficient in two's complement.
// Then each scan only sets bits, and need not read what the others have written.
constexpr unsigned AC_SIGN = 1 << 15;

struct CodedBits {
    const unsigned *words;
    unsigned last_word;

    // Returns the 32 bits from `bit` on. Past the end, they are meaningless.
    __device__ __forceinline__ unsigned at(unsigned bit) const {
        unsigned high = __ldg(words + min(bit / 32, last_word));
        unsigned low = __ldg(words + min(bit / 32 + 1, last_word));
        return __funnelshift_l(__byte_perm(low, 0, 0x0123), __byte_perm(high, 0, 0x0123), bit);
    }
};

// A block's coefficients are in zigzag order, two to a word. A block that is not kept is null.
__device__ __forceinline__ void set_bits(unsigned *block, unsigned index, unsigned bits) {
    if (block)
        atomicOr(block + index / 2, bits << index % 2 * 16);
}

// A refinement treats the coefficients that earlier scans have set apart from those that are still
// zero. Its runs count only the zeros, and each set coefficient that a run passes has a correction
// bit after the run's code.
struct History {
    uint64_t set; // a bit for each set coefficient of the band
    unsigned zeros;
    // Entry N is the number of set coefficients before the Nth zero, counted from 1.
    uint8_t *set_before;

    // Returns how many zeros the block's codes cover if no code ends it. If the band ends with a
    // set coefficient, that is one more than it has, since there must be such a code.
    __device__ __forceinline__ unsigned reach(unsigned last) const {
        return zeros + unsigned(set >> last);
    }
};

struct BlockDecoder {
    const JpegCode &code;
    CodedBits coded;
    unsigned first, last, low_bit;
    unsigned *block;
    unsigned bit;
    uint64_t newly_set = 0;
    uint64_t corrections = 0; // the latest is the lowest bit
    unsigned correction_count = 0;

    __device__ __forceinline__ JpegSymbol take_symbol(int &value) {
        unsigned window = coded.at(bit);
        JpegSymbol symbol = jpeg_symbol_at(&code, window);
        value = jpeg_value_at(window, symbol);
        bit += symbol.code_bits + symbol.value_bits;
        return symbol;
    }

    __device__ __forceinline__ void set_coefficient(unsigned index, int value) {
        set_bits(block, index, unsigned(abs(value)) << low_bit | (value < 0 ? AC_SIGN : 0));
        newly_set |= uint64_t{1} << index;
    }

    // Returns false for a bad code, a run past the band's end, or a value that does not fit.
    __device__ __forceinline__ bool decode_first_bits() {
        for (unsigned next = first; next <= last;) {
            int value;
            JpegSymbol symbol = take_symbol(value);
            if (symbol.advance == JPEG_BLOCK)
                break;
            next += symbol.advance;
            if (next > last + 1 || unsigned(abs(value)) << low_bit >= AC_SIGN)
                return false;
            if (value)
                set_coefficient(next - 1, value);
        }
        return true;
    }

    __device__ __forceinline__ void take_corrections_up_to(unsigned total) {
        while (correction_count < total) {
            unsigned count = min(total - correction_count, 32u);
            corrections = corrections << count | coded.at(bit) >> (32 - count);
            bit += count;
            correction_count += count;
        }
    }

    // Returns false for a bad code, a run past the band's end, or a value of more than one bit.
    __device__ __forceinline__ bool decode_new_coefficients(const History &history) {
        for (unsigned zeros = 0, reach = history.reach(last); zeros < reach;) {
            int value;
            JpegSymbol symbol = take_symbol(value);
            if (symbol.advance == JPEG_BLOCK)
                break;
            zeros += symbol.advance;
            if (zeros > history.zeros || symbol.value_bits > 1)
                return false;
            take_corrections_up_to(history.set_before[zeros]);
            if (value)
                set_coefficient(first + zeros - 1 + correction_count, value);
        }
        return true;
    }

    // Takes the correction bits that follow the block's last code, and applies them all.
    __device__ __forceinline__ void correct(uint64_t set) {
        take_corrections_up_to(unsigned(__popcll(set)));
        for (; block && corrections; corrections >>= 1) {
            unsigned index = unsigned(JPEG_BLOCK - 1 - __clzll(set));
            set ^= uint64_t{1} << index;
            if (corrections & 1)
                set_bits(block, index, 1u << low_bit);
        }
    }
};
