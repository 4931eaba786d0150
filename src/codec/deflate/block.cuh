// A thread block builds one deflate block's code and header. Each thread handles one symbol, so
// there must be at least HUFFMAN_MAX_SYMBOLS threads.
#pragma once

#include "gpu/block_scan.cuh"

extern "C" {
#include "codec/deflate/symbols.h"
}

// This is a Codeword packed into one word, so that it takes half the memory and a single load.
struct PackedCodeword {
    unsigned packed;

    __device__ unsigned length() const {
        return packed >> 16;
    }

    __device__ Codeword unpacked() const {
        return {packed & UINT16_MAX, length()};
    }
};

// Threads write side by side into zeroed shared memory, each starting at its own bit.
struct SharedBitWriter {
    unsigned *next;
    unsigned pending = 0, pending_length;

    __device__ SharedBitWriter(unsigned *words, unsigned bit)
        : next(words + bit / 32), pending_length(bit % 32) {
    }

    __device__ void put(Codeword word) {
        unsigned overflow = __funnelshift_l(word.bits, 0, pending_length);
        pending |= word.bits << pending_length;
        pending_length += word.length;
        if (pending_length >= 32) {
            atomicOr(next++, pending);
            pending = overflow;
            pending_length -= 32;
        }
    }

    __device__ void finish() {
        if (pending)
            atomicOr(next, pending);
    }
};

__device__ __forceinline__ void put_at(unsigned *words, unsigned bit, Codeword word) {
    SharedBitWriter writer(words, bit);
    writer.put(word);
    writer.finish();
}

struct SharedDeflateBlock {
    PackedCodeword code[HUFFMAN_MAX_SYMBOLS], precode[DEFLATE_PRECODE_SYMBOLS];
    unsigned symbols;
    // `listed` holds the codeword lengths that the header lists. `changes` has a bit set for each
    // length that differs from the one before it.
    uint8_t listed[HUFFMAN_MAX_SYMBOLS];
    unsigned changes[HUFFMAN_MAX_SYMBOLS / WARP_LANES + 1];
};

struct CodeScratch {
    alignas(16) unsigned keys[HUFFMAN_MAX_SYMBOLS];
    unsigned warp_sums[WARP_LANES], token_counts[DEFLATE_PRECODE_SYMBOLS];
    uint8_t with_length_in_warp[HUFFMAN_MAX_SYMBOLS / WARP_LANES][HUFFMAN_MAX_LENGTH + 1];
    HuffmanTree tree;
};

// Builds a Huffman code. `count` is how often the calling thread's symbol occurs, or 0 if the
// thread has none. The function ends with a barrier.
__device__ __forceinline__ void build_code(unsigned count, unsigned symbols, unsigned limit,
                                           CodeScratch &scratch, PackedCodeword *code) {
    unsigned symbol = threadIdx.x, warp = symbol / WARP_LANES, lane = symbol % WARP_LANES;
    HuffmanTree &tree = scratch.tree;
    Prefix<unsigned> sums = block_scan(count << 16 | (count != 0), Plus{}, 0u, scratch.warp_sums);
    unsigned used = sums.total & UINT16_MAX;
    unsigned weight = huffman_weight(count, sums.total >> 16, limit);
    unsigned key = huffman_key(weight, symbol);
    if (count)
        scratch.keys[sums.before & UINT16_MAX] = key;
    if (symbol >= used && symbol < HUFFMAN_MAX_SYMBOLS)
        scratch.keys[symbol] = UINT32_MAX;
    if (symbol < sizeof scratch.with_length_in_warp)
        reinterpret_cast<uint8_t *>(scratch.with_length_in_warp)[symbol] = 0;
    __syncthreads();

    unsigned rank = 0;
    if (count) {
        for (unsigned i = 0; i < used; i += 4) {
            uint4 four = *reinterpret_cast<const uint4 *>(scratch.keys + i);
            rank += (four.x < key) + (four.y < key) + (four.z < key) + (four.w < key);
        }
        tree.leaves[rank] = weight;
    }
    __syncthreads();
    if (symbol == 0)
        huffman_grow(&tree, used, limit);
    __syncthreads();

    unsigned length = count ? limit : 0;
    for (; length && rank >= tree.with_length[length]; length--)
        rank -= tree.with_length[length];
    unsigned alike = __match_any_sync(ALL_LANES, length);
    unsigned number = __popc(alike & ((1u << lane) - 1));
    if (length && number == 0)
        scratch.with_length_in_warp[warp][length] = uint8_t(__popc(alike));
    __syncthreads();
    if (length) {
        for (unsigned earlier = 0; earlier < warp; earlier++)
            number += scratch.with_length_in_warp[earlier][length];
        number = __brev(tree.first_code[length] + number) >> (32 - length);
    }
    if (symbol < symbols)
        code[symbol].packed = length ? length << 16 | number : 0;
    __syncthreads();
}

// If a run of equal codeword lengths starts at the calling thread's index, visits that run's header
// tokens.
template <typename Visit>
__device__ __forceinline__ void for_header_tokens(const SharedDeflateBlock &block, Visit visit) {
    unsigned first = threadIdx.x, word = first / WARP_LANES, lane = first % WARP_LANES;
    if (first >= block.symbols + DEFLATE_DISTANCE_SYMBOLS || !(block.changes[word] >> lane & 1))
        return;
    unsigned later = block.changes[word] & (~1u << lane);
    while (!later)
        later = block.changes[++word];
    unsigned end = word * WARP_LANES + __ffs(later) - 1;
    for (unsigned at = first; at < end;) {
        DeflateToken token = deflate_length_token(block.listed[first], end - at, at == first);
        visit(token);
        at += token.covers;
    }
}

__device__ __forceinline__ void list_lengths(SharedDeflateBlock &block) {
    constexpr unsigned NO_LENGTH = UINT8_MAX;
    auto length_at = [&](unsigned at) {
        return at < block.symbols                              ? block.code[at].length()
               : at < block.symbols + DEFLATE_DISTANCE_SYMBOLS ? 1
                                                               : NO_LENGTH;
    };
    unsigned at = threadIdx.x, length = length_at(at);
    unsigned changes = __ballot_sync(ALL_LANES, at == 0 || length != length_at(at - 1));
    if (at < HUFFMAN_MAX_SYMBOLS)
        block.listed[at] = uint8_t(length);
    if (at <= HUFFMAN_MAX_SYMBOLS && at % WARP_LANES == 0)
        block.changes[at / WARP_LANES] = changes;
}

// Builds the block's code and precode, and returns the size in bits of the calling thread's header
// tokens. `count` is how often the thread's symbol occurs, or 0 if it has none.
__device__ __forceinline__ unsigned plan_block(SharedDeflateBlock &block, unsigned count,
                                               CodeScratch &scratch) {
    unsigned symbol = threadIdx.x, *counts = scratch.token_counts;
    if (symbol < DEFLATE_PRECODE_SYMBOLS)
        counts[symbol] = 0;
    if (symbol / WARP_LANES == DEFLATE_END_OF_BLOCK / WARP_LANES) {
        unsigned used = __ballot_sync(ALL_LANES, count != 0);
        if (symbol == DEFLATE_END_OF_BLOCK)
            block.symbols = DEFLATE_END_OF_BLOCK + WARP_LANES - __clz(used);
    }
    build_code(count, DEFLATE_SYMBOLS, HUFFMAN_MAX_LENGTH, scratch, block.code);
    list_lengths(block);
    __syncthreads();
    for_header_tokens(block, [&](DeflateToken token) { atomicAdd(counts + token.symbol, 1u); });
    __syncthreads();
    build_code(symbol < DEFLATE_PRECODE_SYMBOLS ? counts[symbol] : 0, DEFLATE_PRECODE_SYMBOLS,
               DEFLATE_PRECODE_MAX_LENGTH, scratch, block.precode);
    unsigned bits = 0;
    for_header_tokens(block, [&](DeflateToken token) {
        bits += block.precode[token.symbol].length() + token.extra_length;
    });
    return bits;
}

// Writes the block's header. `tokens_before` is the size in bits of the header tokens of all
// earlier threads.
__device__ __forceinline__ void put_header(unsigned *words, unsigned bit,
                                           const SharedDeflateBlock &block, unsigned tokens_before,
                                           bool is_last) {
    unsigned field = threadIdx.x;
    if (field == 0)
        put_at(words, bit, deflate_opening(is_last, block.symbols));
    if (field < DEFLATE_PRECODE_FIELDS)
        put_at(words, bit + DEFLATE_OPENING_BITS + field * DEFLATE_PRECODE_FIELD_BITS,
               {block.precode[deflate_precode_symbol(field)].length(), DEFLATE_PRECODE_FIELD_BITS});
    SharedBitWriter writer(words, bit + DEFLATE_BITS_BEFORE_TOKENS + tokens_before);
    for_header_tokens(block, [&](DeflateToken token) {
        writer.put(deflate_spell(block.precode[token.symbol].unpacked(), token));
    });
    writer.finish();
}
