// This file reads a deflate block's header, builds its two Huffman codes, and decodes its tokens.
#pragma once

#include "gpu/block_scan.cuh"

extern "C" {
#include "codec/deflate/symbols.h"
}

// Each of the fixed codes has two symbols that are not allowed in a stream.
constexpr unsigned LENGTH_SYMBOLS = 288, DISTANCE_SYMBOLS = 32, USABLE_DISTANCES = 30;
constexpr unsigned CODE_LENGTHS = LENGTH_SYMBOLS + DISTANCE_SYMBOLS;
constexpr unsigned MAX_CODE_LENGTH = 15, WHOLE_CODE = 1 << MAX_CODE_LENGTH;
constexpr unsigned STORED_BLOCK = 0, FIXED_BLOCK = 1, DYNAMIC_BLOCK = 2;

// This is the compressed input. Bits past its end read as zeros.
struct InputBits {
    const unsigned *words;
    unsigned bits;

    __device__ __forceinline__ unsigned word(unsigned index) const {
        return index < (bits + 31) / 32 ? __ldg(words + index) : 0;
    }

    __device__ __forceinline__ unsigned peek(unsigned bit) const {
        return __funnelshift_r(word(bit / 32), word(bit / 32 + 1), bit);
    }
};

__device__ __forceinline__ unsigned low_bits_of(unsigned value, unsigned count) {
    return value & ((1u << count) - 1);
}

// Returns the share of the code, in 128ths, that eight codewords take. Their lengths are in the low
// 24 bits, 3 bits each. Spread to 4 bits each, they select their shares from a table of bytes.
__device__ __forceinline__ unsigned share_of_lengths(unsigned lengths) {
    constexpr unsigned LOW_SHARES = 0x10204000, HIGH_SHARES = 0x01020408, ONES = 0x01010101;
    lengths = (lengths & 0xfff) | (lengths << 4 & 0xfff0000);
    lengths = (lengths & 0x003f003f) | (lengths << 2 & 0x3f003f00);
    lengths = (lengths & 0x07070707) | (lengths << 1 & 0x70707070);
    return __dp4a(__byte_perm(LOW_SHARES, HIGH_SHARES, lengths) +
                      __byte_perm(LOW_SHARES, HIGH_SHARES, lengths >> 16),
                  ONES, 0u);
}

// Returns whether these 96 bits, which follow a dynamic block's type, start a plausible header with
// a complete precode. The test is cheap, and few false positions pass it.
__device__ __forceinline__ bool has_sound_precode(unsigned first, unsigned second, unsigned third) {
    unsigned fields = 4 + (first >> 10 & 15);
    uint64_t lengths =
        (uint64_t{__funnelshift_r(second, third, 14)} << 32 | __funnelshift_r(first, second, 14)) &
        ((uint64_t{1} << 3 * fields) - 1);
    unsigned share = share_of_lengths(unsigned(lengths)) +
                     share_of_lengths(unsigned(lengths >> 24)) +
                     share_of_lengths(unsigned(lengths >> 48));
    return share == 128 && (first & 31) <= DEFLATE_SYMBOLS - DEFLATE_FIRST_MATCH_SYMBOL &&
           (first >> 5 & 31) < USABLE_DISTANCES;
}

__device__ __forceinline__ bool has_sound_precode(InputBits input, unsigned bit) {
    return has_sound_precode(input.peek(bit), input.peek(bit + 32), input.peek(bit + 64));
}

// The precode is known to be complete, so any string of bits starts with a codeword.
struct Precode {
    uint64_t counts = 0; // how many codewords have each length, in one byte per length
    uint8_t sorted[DEFLATE_PRECODE_SYMBOLS];

    __device__ __forceinline__ Precode(InputBits input, unsigned bit, unsigned fields) {
        uint64_t lengths = 0;
        for (unsigned field = 0; field < fields; field++) {
            uint64_t length = input.peek(bit + 3 * field) & 7;
            lengths |= length << 3 * deflate_precode_symbol(field);
            counts += length ? uint64_t{1} << 8 * length : 0;
        }
        uint64_t offsets = counts * 0x0101010101010100;
        for (unsigned symbol = 0; symbol < DEFLATE_PRECODE_SYMBOLS; symbol++)
            if (unsigned length = unsigned(lengths >> 3 * symbol) & 7) {
                sorted[uint8_t(offsets >> 8 * length)] = uint8_t(symbol);
                offsets += uint64_t{1} << 8 * length;
            }
    }

    __device__ __forceinline__ unsigned symbol_at(unsigned bits, unsigned &length) const {
        unsigned rest = __brev(bits) >> 25, offset = 0;
        for (length = 1;; length++) {
            unsigned count = uint8_t(counts >> 8 * length), index = rest >> (7 - length);
            if (index < count)
                return sorted[offset + index];
            offset += count;
            rest -= count << (7 - length);
        }
    }
};

// Reads the dynamic block's header at `bit`, which has passed has_sound_precode, and moves `bit`
// past it. `lengths` starts as zeros, and may be null. This is stricter than some decoders: both
// codes must be complete, except that the distance code may be empty or have a single codeword of
// one bit.
__device__ inline bool read_code_lengths(InputBits input, unsigned &bit, uint8_t *lengths) {
    unsigned sizes = input.peek(bit), fields = 4 + (sizes >> 10 & 15);
    unsigned symbols = DEFLATE_FIRST_MATCH_SYMBOL + (sizes & 31),
             all = symbols + 1 + (sizes >> 5 & 31);
    Precode precode(input, bit + 14, fields);
    bit += 14 + 3 * fields;
    unsigned length = 0, share = 0, distance_share = 0, distances = 0;
    bool can_end = false;
    for (unsigned done = 0; done < all;) {
        unsigned bits = input.peek(bit), code_bits, symbol = precode.symbol_at(bits, code_bits);
        unsigned extra = symbol < 16 ? 0 : symbol == 18 ? 7 : symbol - 14;
        unsigned end = done +
                       (symbol < 16    ? 1
                        : symbol == 18 ? 11
                                       : 3) +
                       low_bits_of(bits >> code_bits, extra);
        bit += code_bits + extra;
        if (end > all || (symbol == 16 && done == 0))
            return false;
        length = symbol < 16 ? symbol : symbol == 16 ? length : 0;
        for (; length && done < end; done++) {
            (done < symbols ? share : distance_share) += WHOLE_CODE >> length;
            distances += done >= symbols;
            can_end |= done == DEFLATE_END_OF_BLOCK;
            if (lengths)
                lengths[done < symbols ? done : done - symbols + LENGTH_SYMBOLS] = uint8_t(length);
        }
        done = end;
        if (max(share, distance_share) > WHOLE_CODE)
            return false;
    }
    return can_end && share == WHOLE_CODE &&
           (distance_share == WHOLE_CODE || distances == 0 ||
            (distances == 1 && distance_share == WHOLE_CODE / 2));
}

__device__ __forceinline__ uint8_t fixed_code_length(unsigned index) {
    return index < 144 ? 8 : index < 256 ? 9 : index < 280 ? 7 : index < LENGTH_SYMBOLS ? 8 : 5;
}

// A table entry holds its codeword's length in the low four bits, and the symbol above those.
template <unsigned SYMBOLS, unsigned FAST_BITS>
struct HuffmanCode {
    uint16_t fast[1 << FAST_BITS]; // 0 where the codeword is longer than FAST_BITS
    uint16_t sorted[SYMBOLS];
    // For each length, `ends` holds the end of its range of codewords, left-aligned in 15 bits, and
    // `offsets` holds the index of its first symbol in `sorted`.
    unsigned ends[MAX_CODE_LENGTH + 1], offsets[MAX_CODE_LENGTH + 1];

    // Sorts the symbols by codeword length. One whole warp calls this.
    __device__ __forceinline__ void sort(const uint8_t *lengths) {
        unsigned lane = threadIdx.x % WARP_LANES, ranks[SYMBOLS / WARP_LANES];
        if (lane <= MAX_CODE_LENGTH)
            offsets[lane] = 0;
#pragma unroll
        for (unsigned i = 0; i < COUNT_OF(ranks); i++) {
            unsigned length = lengths[i * WARP_LANES + lane],
                     alike = __match_any_sync(ALL_LANES, length);
            __syncwarp();
            ranks[i] = offsets[length] + __popc(low_bits_of(alike, lane));
            __syncwarp();
            if (alike >> lane == 1)
                offsets[length] = ranks[i] + 1;
        }
        __syncwarp();
        unsigned count = lane && lane <= MAX_CODE_LENGTH ? offsets[lane] : 0;
        unsigned offset = warp_scan(count, Plus{}) - count,
                 end = warp_scan(count * (WHOLE_CODE >> lane), Plus{});
        if (lane <= MAX_CODE_LENGTH)
            offsets[lane] = offset, ends[lane] = end;
        __syncwarp();
#pragma unroll
        for (unsigned i = 0; i < COUNT_OF(ranks); i++)
            if (unsigned length = lengths[i * WARP_LANES + lane])
                sorted[offsets[length] + ranks[i]] = uint16_t(i * WARP_LANES + lane);
    }

    __device__ __forceinline__ unsigned search(unsigned bits, unsigned shortest, unsigned longest,
                                               unsigned missing) const {
        unsigned code = __brev(bits) >> (32 - MAX_CODE_LENGTH);
        for (unsigned length = shortest; length <= longest; length++)
            if (code < ends[length])
                return unsigned{sorted[offsets[length] +
                                       ((code - ends[length - 1]) >> (MAX_CODE_LENGTH - length))]}
                           << 4 |
                       length;
        return missing;
    }

    // Fills the fast table. Neighbouring threads take neighbouring codewords, so that their
    // searches end together.
    __device__ __forceinline__ void fill() {
        for (unsigned code = threadIdx.x; code < COUNT_OF(fast); code += blockDim.x) {
            unsigned bits = __brev(code) >> (32 - FAST_BITS);
            fast[bits] = uint16_t(search(bits, 1, FAST_BITS, 0));
        }
    }

    __device__ __forceinline__ unsigned entry_at(unsigned bits) const {
        unsigned entry = fast[low_bits_of(bits, FAST_BITS)];
        return entry ? entry : search(bits, FAST_BITS + 1, MAX_CODE_LENGTH, (SYMBOLS - 1) << 4 | 1);
    }
};

enum TokenKind : unsigned {
    TOKEN_BYTES,
    TOKEN_END_OF_BLOCK,
    TOKEN_BAD,
};

struct Token {
    TokenKind kind;
    unsigned size, distance, literal; // `distance` is 0 for a literal
};

struct BlockCodes {
    HuffmanCode<LENGTH_SYMBOLS, 11> sizes;
    HuffmanCode<DISTANCE_SYMBOLS, 9> distances;

    // Builds both codes. The whole thread block calls this once `lengths` is ready, and must
    // synchronise before it uses the codes.
    __device__ __forceinline__ void build(const uint8_t *lengths) {
        if (threadIdx.x < WARP_LANES)
            sizes.sort(lengths);
        if (threadIdx.x >= blockDim.x - WARP_LANES)
            distances.sort(lengths + LENGTH_SYMBOLS);
        __syncthreads();
        sizes.fill();
        distances.fill();
    }

    __device__ __forceinline__ Token take_token(const unsigned *words, unsigned &bit) const {
        unsigned bits = __funnelshift_r(words[bit / 32], words[bit / 32 + 1], bit);
        unsigned entry = sizes.entry_at(bits), symbol = entry >> 4;
        bit += entry & 15;
        if (symbol < DEFLATE_END_OF_BLOCK)
            return {TOKEN_BYTES, 1, 0, symbol};
        unsigned rank = symbol - DEFLATE_FIRST_MATCH_SYMBOL;
        if (rank >= DEFLATE_SYMBOLS - DEFLATE_FIRST_MATCH_SYMBOL)
            return {symbol == DEFLATE_END_OF_BLOCK ? TOKEN_END_OF_BLOCK : TOKEN_BAD, 0, 0, 0};
        unsigned extra = rank < 4 || symbol == DEFLATE_SYMBOLS - 1 ? 0 : rank / 4 - 1;
        unsigned size =
            symbol == DEFLATE_SYMBOLS - 1
                ? unsigned{DEFLATE_MAX_MATCH}
                : 3 + ((rank - 4 * extra) << extra) + low_bits_of(bits >> (entry & 15), extra);
        bit += extra;

        bits = __funnelshift_r(words[bit / 32], words[bit / 32 + 1], bit);
        entry = distances.entry_at(bits), rank = entry >> 4;
        extra = max(rank / 2, 1u) - 1;
        bit += (entry & 15) + extra;
        return {rank < USABLE_DISTANCES ? TOKEN_BYTES : TOKEN_BAD, size,
                1 + ((rank - 2 * extra) << extra) + low_bits_of(bits >> (entry & 15), extra), 0};
    }
};
