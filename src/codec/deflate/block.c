#include "codec/deflate/block.h"

enum {
    EXACT_BUCKETS = 128,
    // Larger weights get sixteen buckets for each doubling, up to 65535.
    BUCKETS = EXACT_BUCKETS + 9 * 16,
    SYMBOL_MASK = (1 << HUFFMAN_SYMBOL_BITS) - 1,
};

static uint32_t bucket_of(uint32_t weight) {
    uint32_t shift = floor_log2(weight | EXACT_BUCKETS) - 4;
    uint32_t coarse = EXACT_BUCKETS + 16 * (shift - 4) + (weight >> shift);
    return weight < EXACT_BUCKETS ? weight : coarse;
}

// Sorts the keys with a counting sort, and orders the few that share a bucket with an insertion
// sort. This runs for every strip, where qsort would take as long as all the other work.
static void sort_keys(const uint32_t *keys, uint32_t count, uint32_t *sorted) {
    uint16_t buckets[HUFFMAN_MAX_SYMBOLS], bucket_starts[BUCKETS + 1] = {0};
    uint32_t top = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bucket = bucket_of(keys[i] >> HUFFMAN_SYMBOL_BITS);
        buckets[i] = (uint16_t)bucket;
        bucket_starts[bucket + 1]++;
        top = bucket > top ? bucket : top;
    }
    for (uint32_t bucket = 1, sum = 0; bucket <= top; bucket++) {
        sum += bucket_starts[bucket];
        bucket_starts[bucket] = (uint16_t)sum;
    }
    for (uint32_t i = 0; i < count; i++)
        sorted[bucket_starts[buckets[i]]++] = keys[i];
    for (uint32_t i = 1; i < count; i++) {
        uint32_t key = sorted[i], position = i;
        for (; position > 0 && sorted[position - 1] > key; position--)
            sorted[position] = sorted[position - 1];
        sorted[position] = key;
    }
}

static uint32_t reverse_bits(uint32_t code, uint32_t length) {
#define REVERSED_2(high) (high), (high) + 32, (high) + 16, (high) + 48
#define REVERSED_4(high)                                                                           \
    REVERSED_2(high), REVERSED_2((high) + 8), REVERSED_2((high) + 4), REVERSED_2((high) + 12)
    static const uint8_t six_bits[] = {REVERSED_4(0), REVERSED_4(2), REVERSED_4(1), REVERSED_4(3)};
    uint32_t reversed = (uint32_t)six_bits[code % 64] << 6 | six_bits[code / 64];
    return reversed >> (HUFFMAN_MAX_LENGTH - length);
}

static void build_code(const uint32_t *counts, uint32_t symbols, uint32_t limit, Codeword *code) {
    uint32_t keys[HUFFMAN_MAX_SYMBOLS], sorted[HUFFMAN_MAX_SYMBOLS], total = 0, used = 0;
    for (uint32_t symbol = 0; symbol < symbols; symbol++)
        total += counts[symbol];
    for (uint32_t symbol = 0; symbol < symbols; symbol++) {
        keys[used] = huffman_key(huffman_weight(counts[symbol], total, limit), symbol);
        used += counts[symbol] != 0;
    }
    sort_keys(keys, used, sorted);

    HuffmanTree tree;
    for (uint32_t rank = 0; rank < used; rank++)
        tree.leaves[rank] = sorted[rank] >> HUFFMAN_SYMBOL_BITS;
    huffman_grow(&tree, used, limit);

    memset(code, 0, symbols * sizeof *code);
    for (uint32_t length = limit, rank = 0; length > 0; length--)
        for (uint32_t end = rank + tree.with_length[length]; rank < end; rank++)
            code[sorted[rank] & SYMBOL_MASK].length = length;
    for (uint32_t i = 0; i < used; i++) {
        uint32_t symbol = keys[i] & SYMBOL_MASK, length = code[symbol].length;
        code[symbol].bits = reverse_bits(tree.first_code[length]++, length);
    }
}

static void plan_header(DeflateBlock *block) {
    uint8_t lengths[HUFFMAN_MAX_SYMBOLS + 1];
    uint32_t counts[DEFLATE_PRECODE_SYMBOLS] = {0}, listed = 0, tokens = 0;
    for (; listed < block->symbols; listed++)
        lengths[listed] = (uint8_t)block->code[listed].length;
    for (int i = 0; i < DEFLATE_DISTANCE_SYMBOLS; i++)
        lengths[listed++] = 1;
    lengths[listed] = 0;

    for (uint32_t at = 0; at < listed;) {
        uint32_t first = at, end = at + 1;
        while (lengths[end] == lengths[first])
            end++;
        while (at < end) {
            DeflateToken token = deflate_length_token(lengths[first], end - at, at == first);
            block->header[tokens++] = token;
            counts[token.symbol]++;
            at += token.covers;
        }
    }
    build_code(counts, DEFLATE_PRECODE_SYMBOLS, DEFLATE_PRECODE_MAX_LENGTH, block->precode);
    block->header_tokens = tokens;
}

void deflate_plan_block(DeflateBlock *block, const uint32_t counts[DEFLATE_SYMBOLS]) {
    build_code(counts, DEFLATE_SYMBOLS, HUFFMAN_MAX_LENGTH, block->code);
    for (block->symbols = DEFLATE_SYMBOLS; counts[block->symbols - 1] == 0;)
        block->symbols--;
    plan_header(block);
}

void deflate_put_header(BitWriter *shared_writer, const DeflateBlock *block, bool is_last) {
    // A local copy can stay in registers.
    BitWriter writer = *shared_writer;
    put_codeword(&writer, deflate_opening(is_last, block->symbols));
    for (uint32_t field = 0; field < DEFLATE_PRECODE_FIELDS; field++)
        put_bits(&writer, block->precode[deflate_precode_symbol(field)].length,
                 DEFLATE_PRECODE_FIELD_BITS);
    for (uint32_t i = 0; i < block->header_tokens; i++)
        put_codeword(&writer,
                     deflate_spell(block->precode[block->header[i].symbol], block->header[i]));
    *shared_writer = writer;
}

void deflate_put_stored_header(BitWriter *writer, uint32_t size, bool is_last) {
    put_bits(writer, is_last, DEFLATE_BLOCK_TYPE_BITS);
    put_bits(writer, 0, -writer->pending_length % 8);
    put_bits(writer, deflate_stored_size(size), DEFLATE_STORED_SIZE_BYTES * 8ul);
}
