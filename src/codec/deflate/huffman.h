// These are the steps of building a length-limited Huffman code that the CPU and the GPU share.
// Each of the two sorts the keys and numbers the codewords in its own way.
#pragma once

#include "base/base.h"

enum {
    HUFFMAN_MAX_SYMBOLS = 288,
    HUFFMAN_MAX_LENGTH = 12,
    HUFFMAN_SYMBOL_BITS = 9,
    // This is heavier than any tree, and does not overflow when it is added to itself.
    HUFFMAN_NO_WEIGHT = 1 << 30,
};

// A Codeword holds its bits in the order of the stream, with the first in the lowest bit.
typedef struct {
    uint32_t bits, length;
} Codeword;

SHARED_INLINE Codeword codeword_append(Codeword word, uint32_t bits, uint32_t length) {
    Codeword longer = {word.bits | bits << word.length, word.length + length};
    return longer;
}

// Returns a symbol's weight. Every symbol takes at least the code space of a longest codeword, so a
// smaller count is raised to that share of the total. This leaves little for huffman_limit_lengths
// to repair.
SHARED_INLINE uint32_t huffman_weight(uint32_t count, uint32_t total, uint32_t limit) {
    uint32_t least = (total >> limit) + 1;
    return count > least ? count : least;
}

// Returns a key that sorts symbols by weight, and then by number.
SHARED_INLINE uint32_t huffman_key(uint32_t weight, uint32_t symbol) {
    return weight << HUFFMAN_SYMBOL_BITS | symbol;
}

typedef struct {
    // The input is the weights of the leaves, in rising order.
    uint32_t leaves[HUFFMAN_MAX_SYMBOLS + 2];
    // These are the weights of the inner nodes, in the order in which they are made.
    uint32_t nodes[HUFFMAN_MAX_SYMBOLS + 2];
    // `merged[i]` is how many inner nodes already had a parent when node i was made.
    uint16_t merged[HUFFMAN_MAX_SYMBOLS];
    // The result is how many codewords have each length.
    uint32_t with_length[HUFFMAN_MAX_LENGTH + 1];
    // This is the first codeword of each length, with its first bit as the highest.
    uint32_t first_code[HUFFMAN_MAX_LENGTH + 1];
} HuffmanTree;

// Builds the tree. Leaves and inner nodes form two sorted queues, so the lightest pair is always
// among the first two of each queue.
SHARED_INLINE void huffman_merge(HuffmanTree *tree, uint32_t leaf_count) {
    uint32_t *leaves = tree->leaves, *nodes = tree->nodes;
    leaves[leaf_count] = leaves[leaf_count + 1] = nodes[0] = nodes[1] = HUFFMAN_NO_WEIGHT;
    for (uint32_t made = 0, node = 0; made + 1 < leaf_count; made++) {
        uint32_t leaf = 2 * made - node;
        uint32_t leaf0 = leaves[leaf], leaf1 = leaves[leaf + 1];
        uint32_t node0 = nodes[node], node1 = nodes[node + 1];
        nodes[made] = (node0 < leaf1 ? node0 : leaf1) + (node1 < leaf0 ? node1 : leaf0);
        nodes[made + 2] = HUFFMAN_NO_WEIGHT;
        tree->merged[made] = (uint16_t)node;
        node += (uint32_t)(node0 < leaf1) + (uint32_t)(node1 < leaf0);
    }
    tree->merged[leaf_count - 1] = (uint16_t)(leaf_count - 2);
}

// Counts the leaves at each depth. The inner nodes of one depth were made one after another, so the
// tree can be read a depth at a time. Leaves deeper than `limit` are lifted to that depth.
SHARED_INLINE void huffman_count_lengths(HuffmanTree *tree, uint32_t leaf_count, uint32_t limit) {
    uint32_t first = leaf_count - 2, end = leaf_count - 1, unplaced = leaf_count;
    for (uint32_t length = 1; length < limit; length++) {
        uint32_t children = 2 * (end - first);
        first = tree->merged[first];
        end = tree->merged[end];
        tree->with_length[length] = children - (end - first);
        unplaced -= children - (end - first);
    }
    tree->with_length[limit] = unplaced;
}

// Makes room in the code for the lifted leaves. Each round pairs one of them with the deepest leaf
// that is shallower than the limit.
SHARED_INLINE void huffman_limit_lengths(uint32_t *with_length, uint32_t limit) {
    uint32_t space = 0;
    for (uint32_t length = 1; length <= limit; length++)
        space += with_length[length] << (limit - length);
    for (; space > 1u << limit; space--) {
        uint32_t length = limit - 1;
        while (with_length[length] == 0)
            length--;
        with_length[length]--;
        with_length[length + 1] += 2;
        with_length[limit]--;
    }
}

// Fills in the tree's results from its leaves, of which there must be at least two. The lightest
// leaves get the longest codewords.
SHARED_INLINE void huffman_grow(HuffmanTree *tree, uint32_t leaf_count, uint32_t limit) {
    huffman_merge(tree, leaf_count);
    huffman_count_lengths(tree, leaf_count, limit);
    huffman_limit_lengths(tree->with_length, limit);
    for (uint32_t length = 1, code = 0; length <= limit; length++) {
        tree->first_code[length] = code;
        code = (code + tree->with_length[length]) << 1;
    }
}
