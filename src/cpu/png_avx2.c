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

// 0xff in the bytes whose bits are set.
SHARED_INLINE __m256i set_bits_as_bytes(uint32_t bits) {
    const int64_t each_byte = 0x0101010101010101;
    __m256i spread =
        _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits),
                            _mm256_setr_epi64x(0, each_byte, 2 * each_byte, 3 * each_byte));
    __m256i own_bit = _mm256_set1_epi64x((int64_t)0x8040201008040201);
    return _mm256_cmpeq_epi8(spread & own_bit, own_bit);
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
        uint64_t large = 0;
        for (size_t at = page; at < end; at += VECTOR_BYTES) {
            uint32_t skipped = non_literals_at(strip, at);
            if (skipped == UINT32_MAX)
                continue;
            false_zeros += (uint32_t)__builtin_popcount(skipped);
            __m256i bytes = load(strip->bytes + at) & ~set_bits_as_bytes(skipped);
            __m256i biased = add_bias(bytes);
            if (__builtin_expect(are_small(biased), 1)) {
                *(__m256i *)(pairs + pair_count) =
                    _mm256_maddubs_epi16(biased, _mm256_set1_epi16(SMALL_VALUES << 8 | 1));
                pair_count += VECTOR_BYTES / 2;
            } else {
                large |= UINT64_C(1) << (at - page) / VECTOR_BYTES;
                *(__m256i *)(singles + single_count) = bytes;
                single_count += VECTOR_BYTES;
            }
        }
        strip->large[page / PAGE_BYTES] = large;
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

// A "slot" is the 16 bits that stand for one byte of a page: up to 12 bits, under their length.
// The bytes of a match have empty slots, but for its symbol in the first and its extra bits in the
// second.
SHARED_INLINE void store_slots(uint16_t *slots, Halves found) {
    *(__m256i *)slots = _mm256_unpacklo_epi8(found.low, found.high);
    *(__m256i *)(slots + 16) = _mm256_unpackhi_epi8(found.low, found.high);
}

// The order that store_slots undoes.
SHARED_INLINE __m256i unpacking_order(__m256i bytes) {
    return _mm256_permute4x64_epi64(bytes, 0xd8);
}

static void spell_literals(const Strip *strip, const LiteralTable *table, size_t page, size_t size,
                           uint16_t *slots) {
    const Halves small[] = {table->rows[0], table->rows[1], table->rows[2], table->rows[3]};
    for (size_t at = 0; at < size; at += VECTOR_BYTES) {
        __m256i index = add_bias(load(strip->bytes + page + at)) | set_bits_as_bytes(non_literals_at(strip, page + at));
        store_slots(slots + at, look_up(small, COUNT_OF(small), unpacking_order(index)));
    }
    for (uint64_t large = strip->large[page / PAGE_BYTES]; large; large &= large - 1) {
        size_t at = _tzcnt_u64(large) * VECTOR_BYTES;
        __m256i index = unpacking_order(add_bias(load(strip->bytes + page + at)));
        __m256i skipped = unpacking_order(set_bits_as_bytes(non_literals_at(strip, page + at)));
        Halves lower = look_up(table->rows, 8, index | skipped);
        Halves upper = look_up(table->rows + 8, 8, (index ^ _mm256_set1_epi8(INT8_MIN)) | skipped);
        store_slots(slots + at, (Halves){lower.low | upper.low, lower.high | upper.high});
    }
}

typedef struct {
    const Codeword *code;
    uint32_t short_runs[SHORT_RUN]; // both slots
    const uint16_t *run;
    size_t at; // where the next match starts; past the strip if there is none
} Matches;

SHARED_INLINE uint32_t match_slots(const Codeword *code, DeflateToken match) {
    Codeword word = code[match.symbol];
    return word.bits | word.length << 12 | match.extra << 16 | match.extra_length << 28;
}

SHARED_INLINE void spell_matches(Matches *matches, size_t page, uint16_t *slots) {
    const uint16_t *run = matches->run;
    size_t at = matches->at;
    while (at < page + PAGE_BYTES) {
        uint32_t left = (uint32_t)(run[1] - at);
        if (left < SHORT_RUN) {
            memcpy(slots + (at - page), matches->short_runs + left, sizeof(uint32_t));
        } else {
            DeflateToken match = deflate_match(left);
            uint32_t both = match_slots(matches->code, match);
            memcpy(slots + (at - page), &both, sizeof both);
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

// Strings of bits, one in each 64-bit lane.
typedef struct {
    __m256i bits, lengths;
} Strings;

SHARED_INLINE Strings join_four_slots(__m256i slots) {
    const __m256i zero = _mm256_setzero_si256(), mask = _mm256_set1_epi32(0xfff);
    __m256i lengths = _mm256_srli_epi16(slots, 12);
    __m256i pairs =
        (slots & mask) | _mm256_sllv_epi32(_mm256_srli_epi32(slots, 16) & mask, lengths & mask);
    __m256i first_pair_lengths = _mm256_madd_epi16(lengths, _mm256_set1_epi64x(0x10001));
    return (Strings){_mm256_blend_epi32(pairs, zero, 0xaa) |
                         _mm256_sllv_epi64(_mm256_srli_epi64(pairs, 32), first_pair_lengths),
                     _mm256_sad_epu8(lengths, zero)};
}

// Eight slots nearly always fit one store. The strings' lanes are in the order 0 2 1 3.
static Strings *join_slots(const uint16_t *slots, size_t size, Strings *strings) {
    for (size_t at = 0; at < size; at += VECTOR_BYTES) {
        __m256i front = load(slots + at), back = load(slots + at + 16);
        Strings even = join_four_slots(_mm256_unpacklo_epi64(front, back));
        Strings odd = join_four_slots(_mm256_unpackhi_epi64(front, back));
        __m256i lengths = even.lengths + odd.lengths;
        if (__builtin_expect(_mm256_movemask_epi8(_mm256_cmpgt_epi32(lengths, _mm256_set1_epi32(MAX_PUT_BITS))), 0)) {
            *strings++ = join_four_slots(_mm256_permute4x64_epi64(front, 0xd8));
            *strings++ = join_four_slots(_mm256_permute4x64_epi64(back, 0xd8));
        } else {
            *strings++ = (Strings){even.bits | _mm256_sllv_epi64(odd.bits, even.lengths), lengths};
        }
    }
    return strings;
}

static __attribute__((noinline)) void put_strings(BitWriter *shared_writer, const Strings *strings, const Strings *end) {
    BitWriter writer = *shared_writer; // a copy stays in registers
    for (; strings < end; strings++) {
        put_bits(&writer, (uint64_t)strings->bits[0], (uint64_t)strings->lengths[0]);
        put_bits(&writer, (uint64_t)strings->bits[2], (uint64_t)strings->lengths[2]);
        put_bits(&writer, (uint64_t)strings->bits[1], (uint64_t)strings->lengths[1]);
        put_bits(&writer, (uint64_t)strings->bits[3], (uint64_t)strings->lengths[3]);
    }
    *shared_writer = writer;
}

static void put_symbols(const Strip *strip, const Codeword *code, BitWriter *writer) {
    LiteralTable table;
    fill_literal_table(&table, code);
    Matches matches = {.code = code, .run = strip->run_edges, .at = strip->run_edges[0]};
    for (uint32_t length = DEFLATE_MIN_RUN; length < SHORT_RUN; length++)
        matches.short_runs[length] = match_slots(code, deflate_match(length));
    alignas(32) uint16_t slots[PAGE_BYTES + 1];
    slots[PAGE_BYTES] = 0;
    for (size_t page = 0; page < strip->size; page += PAGE_BYTES) {
        size_t size = min_size(strip->size - page, PAGE_BYTES);
        spell_literals(strip, &table, page, size, slots);
        slots[0] |= slots[PAGE_BYTES]; // of a match that started in the last page's last byte
        slots[PAGE_BYTES] = 0;
        spell_matches(&matches, page, slots);
        Strings strings[2 * PAGE_BYTES / VECTOR_BYTES];
        put_strings(writer, strings, join_slots(slots, size, strings));
    }
}

const StripSteps png_steps_avx2 = {png_probe_filters_avx2, png_filter_avx2, count_literals,
                                   put_symbols};
const PngKernels png_avx2 = {png_encode_on_cpu};
