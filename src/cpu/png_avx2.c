// Counting and writing a strip's symbols 32 bytes at a time, with no branch for each symbol.
// Nearly all residuals are "small", from -32 to 31, and vectors of those take the short ways.
#include <immintrin.h>

#include "cpu/png.h"

enum {
    VECTOR_BYTES = 32,
    SMALL_VALUES = 64,
    SMALL_BIAS = SMALL_VALUES / 2,
    PAGE_BYTES = 2048, // of the strip; what is made from them stays in the first cache
    PAGE_QUADS = PAGE_BYTES / 4,
};

SHARED_INLINE __m256i load(const void *bytes) {
    return _mm256_loadu_si256(bytes);
}

// Writes in fours, so that the loop's length is easy to predict. Volatile keeps the compiler from
// gathering them into a vector, which takes twice the instructions.
SHARED_INLINE uint16_t *list_bits(uint64_t bits, size_t at, uint16_t *list) {
    volatile uint16_t *next = list;
    list += __builtin_popcountll(bits);
    while (bits) {
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++, bits = _blsr_u64(bits))
            *next++ = (uint16_t)(at + _tzcnt_u64(bits));
    }
    return list;
}

static void find_repeats(Strip *strip, uint64_t *repeats) {
    uint8_t *bytes = (uint8_t *)strip + offsetof(Strip, bytes);
    size_t size = strip->size;
    bytes[-1] = (uint8_t)~bytes[0];
    memset(bytes + size, 0, STRIP_MARGIN);
#pragma GCC unroll 4
    for (size_t at = 0; at <= size / 64 * 64 + VECTOR_BYTES; at += VECTOR_BYTES) {
        int equal = _mm256_movemask_epi8(_mm256_cmpeq_epi8(load(bytes + at), load(bytes + at - 1)));
        memcpy((uint8_t *)repeats + at / 8, &equal, sizeof equal);
    }
    repeats[size / 64] = _bzhi_u64(repeats[size / 64], size % 64);
    memset(repeats + size / 64 + 1, 0, 4 * sizeof *repeats);
}

static void find_runs(Strip *strip) {
    size_t words = strip->size / 64 + 1;
    uint64_t repeats[STRIP_BIT_WORDS + 1];
    find_repeats(strip, repeats);
    // In fours, which the compiler turns into vectors.
    uint64_t heads[STRIP_BIT_WORDS + 1], *in_runs = strip->non_literals;
    heads[0] = 0;
    for (size_t i = 0; i < (words + 3) / 4 * 4; i++)
        heads[i + 1] = deflate_run_heads(repeats[i], repeats[i + 1]);
    for (size_t i = 0; i < (words + 3) / 4 * 4; i++)
        in_runs[i] = deflate_run_bytes(heads[i + 1], heads[i]);

    uint16_t *edge = strip->run_edges;
    for (uint64_t i = 0, was_in_run = 0; i < words; was_in_run = in_runs[i++] >> 63)
        edge = list_bits(in_runs[i] ^ (in_runs[i] << 1 | was_in_run), 64 * i, edge);
    strip->run_count = (uint32_t)(edge - strip->run_edges) / 2;
    *edge = UINT16_MAX;
    in_runs[words - 1] |= UINT64_MAX << strip->size % 64;
}

SHARED_INLINE uint32_t non_literals_at(const Strip *strip, size_t at) {
    uint32_t bits;
    memcpy(&bits, (const uint8_t *)strip->non_literals + at / 8, sizeof bits);
    return bits;
}

// 0xff in the bytes whose bits are clear.
SHARED_INLINE __m256i clear_bits_as_bytes(uint32_t bits) {
    const int64_t each_byte = 0x0101010101010101;
    __m256i spread =
        _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits),
                            _mm256_setr_epi64x(0, each_byte, 2 * each_byte, 3 * each_byte));
    __m256i own_bit = _mm256_set1_epi64x((int64_t)0x8040201008040201);
    return _mm256_cmpeq_epi8(spread & own_bit, _mm256_setzero_si256());
}

SHARED_INLINE __m256i add_bias(__m256i bytes) {
    return _mm256_add_epi8(bytes, _mm256_set1_epi8(SMALL_BIAS));
}

SHARED_INLINE bool are_small(__m256i biased) {
    return _mm256_testz_si256(biased, _mm256_set1_epi8(-SMALL_VALUES));
}

typedef struct {
    alignas(32) uint32_t pairs[SMALL_VALUES * SMALL_VALUES]; // of small values, biased
    uint32_t singles[4][256]; // four tables, so that equal neighbours do not wait for each other
} Tally;

static void add_tally(const Tally *tally, uint32_t *counts) {
    enum {
        LANES = 8,
        ROW_VECTORS = SMALL_VALUES / LANES
    };
    __m256i columns[ROW_VECTORS] = {0};
    for (size_t second = 0; second < SMALL_VALUES; second++) {
        __m256i row = _mm256_setzero_si256();
#pragma GCC unroll 8
        for (size_t i = 0; i < ROW_VECTORS; i++) {
            __m256i part = load(tally->pairs + second * SMALL_VALUES + i * LANES);
            row += part; // as 64-bit lanes, but no count carries into the next
            columns[i] += part;
        }
        uint64_t lanes = (uint64_t)(row[0] + row[1] + row[2] + row[3]);
        counts[(uint8_t)(second - SMALL_BIAS)] += (uint32_t)(lanes + (lanes >> 32));
    }
    uint32_t firsts[SMALL_VALUES];
    memcpy(firsts, columns, sizeof firsts);
    for (size_t first = 0; first < SMALL_VALUES; first++)
        counts[(uint8_t)(first - SMALL_BIAS)] += firsts[first];
    for (size_t value = 0; value < 256; value++)
        counts[value] += (uint32_t)(tally->singles[0][value] + tally->singles[1][value] +
                                    tally->singles[2][value] + tally->singles[3][value]);
}

// Counting is bound by its stores, so small values are counted two at a time. Bytes that are not
// literals are counted as zeros and taken off again.
static void count_literals(Strip *strip, uint32_t *counts) {
    find_runs(strip);
    Tally tally = {0};
    uint32_t false_zeros = 0;
    for (size_t page = 0; page < strip->size; page += PAGE_BYTES) {
        alignas(32) uint16_t pairs[PAGE_BYTES / 2];
        alignas(32) uint8_t singles[PAGE_BYTES];
        size_t pair_count = 0, single_count = 0, end = min_size(page + PAGE_BYTES, strip->size);
        for (size_t at = page; at < end; at += VECTOR_BYTES) {
            uint32_t skipped = non_literals_at(strip, at);
            __m256i bytes = load(strip->bytes + at) & clear_bits_as_bytes(skipped);
            __m256i biased = add_bias(bytes);
            bool has_literals = skipped != UINT32_MAX, is_small = are_small(biased);
            *(__m256i_u *)(pairs + pair_count) =
                _mm256_maddubs_epi16(biased, _mm256_set1_epi16(SMALL_VALUES << 8 | 1));
            *(__m256i_u *)(singles + single_count) = bytes;
            pair_count += (size_t)(is_small & has_literals) * VECTOR_BYTES / 2;
            single_count += (size_t)!is_small * VECTOR_BYTES;
            false_zeros += (uint32_t)__builtin_popcount(skipped) % VECTOR_BYTES;
        }
        for (size_t i = 0; i < pair_count; i += 16)
#pragma GCC unroll 16
            for (size_t k = 0; k < 16; k++)
                tally.pairs[pairs[i + k]]++;
        for (size_t i = 0; i < single_count; i += 16)
#pragma GCC unroll 16
            for (size_t k = 0; k < 16; k++)
                tally.singles[k % 4][singles[i + k]]++;
    }
    add_tally(&tally, counts);
    counts[0] -= false_zeros;
}

// A literal's codeword as two bytes: its low 8 bits, and its length above its high 4 bits.
typedef struct {
    __m256i low, high;
} Halves;

// Indexed by biased value, in rows of 16. A shuffle gives 0 for a negative index, so stepping the
// index down by 16 a row reads every row up to its own. Each row is stored XORed with the one
// before, in two chains of eight, which makes the XOR of those readings the entry.
typedef struct {
    Halves rows[16];
} LiteralTable;

static void fill_literal_table(LiteralTable *table, const Codeword *code) {
    uint8_t low[256], high[256];
    for (size_t value = 0; value < 256; value++) {
        low[value] = (uint8_t)code[value].bits;
        high[value] = (uint8_t)(code[value].length << 4 | code[value].bits >> 8);
    }
    Halves before = {0};
    for (size_t row = 0; row < 16; row++) {
        size_t first = (uint8_t)(16 * row - SMALL_BIAS);
        Halves own = {_mm256_broadcastsi128_si256(_mm_loadu_si128((void *)(low + first))),
                      _mm256_broadcastsi128_si256(_mm_loadu_si128((void *)(high + first)))};
        table->rows[row] = row % 8 ? (Halves){own.low ^ before.low, own.high ^ before.high} : own;
        before = own;
    }
}

// Negative indices give 0.
SHARED_INLINE Halves look_up(const Halves *rows, size_t row_count, __m256i index) {
    Halves found = {0};
#pragma GCC unroll 8
    for (size_t row = 0; row < row_count; row++) {
        found.low ^= _mm256_shuffle_epi8(rows[row].low, index);
        found.high ^= _mm256_shuffle_epi8(rows[row].high, index);
        index = _mm256_subs_epi8(index, _mm256_set1_epi8(16));
    }
    return found;
}

SHARED_INLINE Halves look_up_literals(const LiteralTable *table, __m256i bytes, uint32_t skipped) {
    __m256i is_literal = clear_bits_as_bytes(skipped), biased = add_bias(bytes) & is_literal;
    if (are_small(biased))
        return look_up(table->rows, SMALL_VALUES / 16, biased | ~is_literal);
    Halves lower = look_up(table->rows, 8, biased | ~is_literal);
    Halves upper = look_up(table->rows + 8, 8, biased ^ _mm256_set1_epi8(INT8_MIN));
    return (Halves){lower.low | upper.low, lower.high | upper.high};
}

// A "quad" is the codewords of four bytes in a row. Of each vector's eight, the even ones come
// first, then the odd ones, so that neighbours can be joined lane by lane.
typedef struct {
    alignas(32) uint64_t bits[PAGE_QUADS], lengths[PAGE_QUADS];
} Quads;

SHARED_INLINE size_t quad_slot(size_t quad) {
    return (quad & ~(size_t)7) | (quad & 1) << 2 | (quad >> 1 & 3);
}

// From 16 codewords of 16 bits, each with its length in the top four.
SHARED_INLINE void store_quads(Quads *quads, size_t slot, __m256i words) {
    const __m256i zero = _mm256_setzero_si256(), mask = _mm256_set1_epi32(0xfff);
    __m256i lengths = _mm256_srli_epi16(words, 12);
    __m256i first_lengths = lengths & mask;
    __m256i pairs =
        (words & mask) | _mm256_sllv_epi32(_mm256_srli_epi32(words, 16) & mask, first_lengths);
    __m256i first_pair_lengths = _mm256_madd_epi16(lengths, _mm256_set1_epi64x(0x10001));
    *(__m256i *)(quads->bits + slot) =
        _mm256_blend_epi32(pairs, zero, 0xaa) |
        _mm256_sllv_epi64(_mm256_srli_epi64(pairs, 32), first_pair_lengths);
    *(__m256i *)(quads->lengths + slot) = _mm256_sad_epu8(lengths, zero);
}

SHARED_INLINE void spell_literals(const Strip *strip, const LiteralTable *table, size_t page,
                                  size_t end, Quads *quads) {
    for (size_t at = page; at < end; at += VECTOR_BYTES) {
        Halves found = look_up_literals(table, load(strip->bytes + at), non_literals_at(strip, at));
        __m256i front = _mm256_unpacklo_epi8(found.low, found.high);
        __m256i back = _mm256_unpackhi_epi8(found.low, found.high);
        store_quads(quads, (at - page) / 4, _mm256_unpacklo_epi64(front, back));
        store_quads(quads, (at - page) / 4 + 4, _mm256_unpackhi_epi64(front, back));
    }
}

typedef struct {
    const Codeword *code;
    Codeword short_runs[SHORT_RUN];
    const uint16_t *run;
    size_t at; // where the next match starts; past the strip if there is none
} Matches;

SHARED_INLINE void append_to_quad(Quads *quads, size_t at, Codeword word) {
    size_t slot = quad_slot(at / 4);
    quads->bits[slot] |= (uint64_t)word.bits << quads->lengths[slot];
    quads->lengths[slot] += word.length;
}

SHARED_INLINE void spell_matches(Matches *matches, size_t page, Quads *quads) {
    const uint16_t *run = matches->run;
    size_t at = matches->at;
    while (at < page + PAGE_BYTES) {
        uint32_t left = (uint32_t)(run[1] - at);
        if (left < SHORT_RUN) {
            append_to_quad(quads, at - page, matches->short_runs[left]);
        } else {
            DeflateToken match = deflate_match(left);
            append_to_quad(quads, at - page, deflate_spell(matches->code[match.symbol], match));
            at += match.covers;
            if (match.covers < left)
                continue;
        }
        run += 2;
        at = run[0];
    }
    matches->run = run;
    matches->at = at;
}

SHARED_INLINE void interleave(uint64_t *target, __m256i even, __m256i odd) {
    __m256i low = _mm256_unpacklo_epi64(even, odd), high = _mm256_unpackhi_epi64(even, odd);
    *(__m256i *)target = _mm256_permute2x128_si256(low, high, 0x20);
    *(__m256i *)(target + 4) = _mm256_permute2x128_si256(low, high, 0x31);
}

// Two quads nearly always fit one store. Returns how many entries are left, now in order.
SHARED_INLINE size_t join_quads(Quads *quads, size_t count) {
    size_t kept = 0;
    for (size_t slot = 0; slot < count; slot += 8) {
        __m256i even = load(quads->bits + slot), even_lengths = load(quads->lengths + slot);
        __m256i odd = load(quads->bits + slot + 4), odd_lengths = load(quads->lengths + slot + 4);
        __m256i sums = even_lengths + odd_lengths;
        if (_mm256_movemask_epi8(_mm256_cmpgt_epi32(sums, _mm256_set1_epi32(MAX_PUT_BITS)))) {
            interleave(quads->bits + kept, even, odd);
            interleave(quads->lengths + kept, even_lengths, odd_lengths);
            kept += 8;
        } else {
            *(__m256i *)(quads->bits + kept) = even | _mm256_sllv_epi64(odd, even_lengths);
            *(__m256i *)(quads->lengths + kept) = sums;
            kept += _mm256_testz_si256(sums, sums) ? 0 : 4;
        }
    }
    return kept;
}

SHARED_INLINE void put_quads(BitWriter *writer, const Quads *quads, size_t count) {
    for (size_t i = 0; i < count; i += 4)
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++)
            put_bits(writer, quads->bits[i + k], quads->lengths[i + k]);
}

static void put_symbols(const Strip *strip, const Codeword *code, BitWriter *shared_writer) {
    BitWriter writer = *shared_writer; // a copy stays in registers
    LiteralTable table;
    fill_literal_table(&table, code);
    Matches matches = {.code = code, .run = strip->run_edges, .at = strip->run_edges[0]};
    for (uint32_t length = DEFLATE_MIN_RUN; length < SHORT_RUN; length++) {
        DeflateToken match = deflate_match(length);
        matches.short_runs[length] = deflate_spell(code[match.symbol], match);
    }
    for (size_t page = 0; page < strip->size; page += PAGE_BYTES) {
        size_t end = min_size(page + PAGE_BYTES, strip->size);
        Quads quads;
        spell_literals(strip, &table, page, end, &quads);
        spell_matches(&matches, page, &quads);
        put_quads(&writer, &quads, join_quads(&quads, divide_up(end - page, 4)));
    }
    *shared_writer = writer;
}

const StripSteps png_steps_avx2 = {png_probe_filters_avx2, png_filter_avx2, count_literals,
                                   put_symbols};
const PngKernels png_avx2 = {png_encode_on_cpu};
