// These are the coding passes, which rebuild a code-block's bit-planes (ITU-T T.800, annex D). One
// thread decodes a whole code-block, and touches no other's memory. It holds one stripe's masks in
// registers, so the columns that a pass leaves out cost nothing.
#pragma once

#include "codec/jpeg2000/arithmetic.cuh"

namespace {

constexpr unsigned ROWS = J2K_STRIPE_ROWS;

struct Stripe {
    uint64_t *masks;
    unsigned words; // The stripes above and below lie this far away.
    bool has_above, has_below;
    unsigned rows;    // The last stripe may have fewer than four.
    uint64_t columns; // This has a bit for each of the code-block's columns.
    unsigned plane, subband;

    __device__ __forceinline__ uint64_t &at(unsigned mask, unsigned row) const {
        return masks[mask * ROWS + row];
    }
};

// These are a stripe's rows of one mask, between the row above and the row below.
struct Surroundings {
    uint64_t rows[ROWS + 2];

    __device__ __forceinline__ Surroundings(const Stripe &stripe, unsigned mask) {
        const uint64_t *own = &stripe.at(mask, 0);
        rows[0] = stripe.has_above ? (own - stripe.words)[ROWS - 1] : 0;
        rows[ROWS + 1] = stripe.has_below ? own[stripe.words] : 0;
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++)
            rows[row + 1] = own[row];
    }

    // Returns three bits of each row, around column x. The neighbourhood of a sample in the
    // stripe's row r starts at bit 3r.
    __device__ __forceinline__ unsigned window(unsigned x) const {
        unsigned bits = 0, from = x ? x - 1 : 0, kept = x ? 7 : 3;
#pragma unroll
        for (unsigned row = 0; row < ROWS + 2; row++)
            bits |= (unsigned(rows[row] >> from) & kept) << 3 * row;
        return x ? bits : bits << 1;
    }

    __device__ __forceinline__ void add_centres(unsigned window, unsigned x) {
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++)
            rows[row + 1] |= uint64_t{(window >> 3 * row & CENTRE) != 0} << x;
    }
};

__device__ __forceinline__ uint64_t with_neighbours(uint64_t columns) {
    return columns | columns << 1 | columns >> 1;
}

__device__ __forceinline__ unsigned lowest_column(uint64_t columns) {
    return unsigned(__ffsll(static_cast<long long>(columns))) - 1;
}

// Returns a bit for each row.
__device__ __forceinline__ unsigned column_of(const uint64_t (&rows)[ROWS], unsigned x) {
    unsigned bits = 0;
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++)
        bits |= (unsigned(rows[row] >> x) & 1) << row;
    return bits;
}

__device__ __forceinline__ void add_column(uint64_t (&rows)[ROWS], unsigned bits, unsigned x) {
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++)
        rows[row] |= uint64_t{bits >> row & 1} << x;
}

// This is the first or the last pass of a bit-plane. The first codes the samples that have a
// significant neighbour and are not significant themselves. The last cleans up those that are left.
template <bool CLEANS_UP>
__device__ __forceinline__ void find_significant(ArithmeticDecoder &decoder, const Stripe &stripe) {
    Surroundings significant(stripe, MASK_SIGNIFICANT), negative(stripe, MASK_NEGATIVE);
    uint64_t open[ROWS], visited[ROWS] = {};
    uint64_t any_open = 0, any_significant = significant.rows[0] | significant.rows[ROWS + 1];
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++) {
        uint64_t done = significant.rows[row + 1] | (CLEANS_UP ? stripe.at(MASK_VISITED, row) : 0);
        open[row] = row < stripe.rows ? stripe.columns & ~done : 0;
        any_open |= open[row];
        any_significant |= significant.rows[row + 1];
    }
    uint64_t busy = with_neighbours(any_significant);
    for (uint64_t left = CLEANS_UP ? any_open : any_open & busy; left;) {
        unsigned x = lowest_column(left);
        left &= left - 1;
        // One decision says whether a whole column with nothing around it stays so.
        bool is_run = CLEANS_UP && stripe.rows == ROWS && !(busy >> x & 1);
        if (!is_run || decoder.decide(RUN_CONTEXT)) {
            unsigned rows = column_of(open, x), coded = 0;
            unsigned before = significant.window(x), around = before, signs = negative.window(x);
            if (is_run) {
                unsigned first = 0;
                for (unsigned i = 0; i < 2; i++)
                    first = 2 * first + decoder.decide(UNIFORM_CONTEXT);
                rows &= ~0u << first;
            }
            for (bool is_known = is_run; rows; rows &= rows - 1, is_known = false) {
                unsigned row = unsigned(__ffs(int(rows))) - 1;
                unsigned near = around >> 3 * row & (NEIGHBOURHOODS - 1);
                if (CLEANS_UP || near) {
                    coded |= 1u << row;
                    if (is_known || decoder.decide_significance(stripe.subband, near)) {
                        signs |= decoder.decide_sign(near, signs >> 3 * row) * CENTRE << 3 * row;
                        around |= CENTRE << 3 * row;
                    }
                }
            }
            if (!CLEANS_UP)
                add_column(visited, coded, x);
            if (around != before) {
                significant.add_centres(around, x);
                negative.add_centres(signs, x);
                uint64_t next = uint64_t{2} << x;
                busy |= next;
                left |= next & any_open;
            }
        }
    }
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++) {
        if (uint64_t found = significant.rows[row + 1] & open[row]) {
            stripe.at(STATE_MASKS + stripe.plane, row) |= found;
            stripe.at(MASK_SIGNIFICANT, row) = significant.rows[row + 1];
            stripe.at(MASK_NEGATIVE, row) = negative.rows[row + 1];
        }
        if (!CLEANS_UP)
            stripe.at(MASK_VISITED, row) = visited[row];
    }
}

// This is the second pass. It gives another bit of the samples that were significant before.
__device__ __forceinline__ void refine(ArithmeticDecoder &decoder, const Stripe &stripe) {
    Surroundings significant(stripe, MASK_SIGNIFICANT);
    uint64_t members[ROWS], refined[ROWS], crowded[ROWS], set[ROWS] = {}, left = 0;
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++) {
        uint64_t own = significant.rows[row + 1];
        left |= members[row] = own & ~stripe.at(MASK_VISITED, row);
        refined[row] = stripe.at(MASK_REFINED, row);
        crowded[row] = with_neighbours(significant.rows[row] | significant.rows[row + 2]) |
                       own << 1 | own >> 1;
    }
    for (; left; left &= left - 1) {
        unsigned x = lowest_column(left), bits = 0;
        unsigned are_refined = column_of(refined, x), are_crowded = column_of(crowded, x);
        for (unsigned rows = column_of(members, x); rows; rows &= rows - 1) {
            unsigned row = unsigned(__ffs(int(rows))) - 1;
            bits |= decoder.decide(are_refined >> row & 1
                                       ? unsigned{LATER_REFINEMENT_CONTEXT}
                                       : FIRST_REFINEMENT_CONTEXTS + (are_crowded >> row & 1))
                    << row;
        }
        add_column(set, bits, x);
    }
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++)
        if (members[row]) {
            stripe.at(MASK_REFINED, row) = refined[row] | members[row];
            stripe.at(STATE_MASKS + stripe.plane, row) |= set[row];
        }
}

// The threads of a warp wait for each other wherever their code-blocks differ, so only the first
// `lanes` of them work. The masks start zeroed.
__device__ __forceinline__ void decode_code_blocks(unsigned block_index, const CodeBlock *blocks,
                                                   const uint32_t *order, unsigned count,
                                                   unsigned lanes, const uint8_t *codes,
                                                   uint64_t *masks) {
    CoderTables &tables = *dynamic_shared<CoderTables>();
    fill_tables(tables);
    unsigned warp = block_index * (BLOCK_THREADS / WARP_LANES) + threadIdx.x / WARP_LANES;
    unsigned lane = threadIdx.x % WARP_LANES, rank = warp * lanes + lane;
    if (lane >= lanes || rank >= count)
        return;
    CodeBlock block = blocks[order[rank]];
    ArithmeticDecoder decoder(tables, codes + block.first_byte, block.byte_count);
    Stripe stripe;
    stripe.words = words_per_stripe(&block);
    stripe.columns = ~uint64_t{0} >> (J2K_MAX_BLOCK_SIDE - block.width);
    stripe.subband = block.subband;
    // The highest bit-plane has only the last of the three passes.
    for (unsigned pass = 2; pass < block.passes + 2u; pass++) {
        stripe.plane = pass / 3;
        stripe.masks = masks + block.first_word;
        for (unsigned top = 0; top < block.height; top += ROWS, stripe.masks += stripe.words) {
            stripe.has_above = top > 0;
            stripe.has_below = top + ROWS < block.height;
            stripe.rows = min(block.height - top, ROWS);
            if (pass % 3 == 0)
                find_significant<false>(decoder, stripe);
            else if (pass % 3 == 1)
                refine(decoder, stripe);
            else
                find_significant<true>(decoder, stripe);
        }
    }
}

} // namespace
