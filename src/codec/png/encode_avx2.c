// This file writes a strip's symbols 32 bytes at a time, without a branch for each symbol.
#include "codec/png/encode_avx2.h"

enum {
    // A strip is encoded in pages of this size, so that the intermediate results stay in the L1
    // cache.
    PAGE_BYTES = 2048,
};

// A literal's codeword is split into two bytes. `low` has its low 8 bits. `high` has its other 4
// bits, with its length above them.
typedef struct {
    __m256i low, high;
} Halves;

// The table is indexed by biased value, in rows of 16. A shuffle gives 0 for a negative index, so
// lowering the index by 16 for each row reads every row up to the wanted one. Each row is stored
// XORed with the one before, in two chains of eight, so the XOR of all those reads is the wanted
// entry.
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
        size_t first = (uint8_t)(16 * row - PNG_SMALL_BIAS);
        Halves own = {_mm256_broadcastsi128_si256(_mm_loadu_si128((void *)(low + first))),
                      _mm256_broadcastsi128_si256(_mm_loadu_si128((void *)(high + first)))};
        table->rows[row] = row % 8 ? (Halves){own.low ^ before.low, own.high ^ before.high} : own;
        before = own;
    }
}

// Looks up 32 indices at once. A negative index gives 0.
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

// A "slot" is the 16 bits that stand for one byte of a page. It has up to 12 bits of code, and
// their length in the top 4 bits. A match has its symbol in its first slot and its extra bits in
// the second, and its other slots are empty.
SHARED_INLINE void store_slots(uint16_t *slots, Halves found) {
    *(__m256i *)slots = _mm256_unpacklo_epi8(found.low, found.high);
    *(__m256i *)(slots + 16) = _mm256_unpackhi_epi8(found.low, found.high);
}

// Permutes the bytes so that the unpacking in store_slots puts them back in order.
SHARED_INLINE __m256i unpacking_order(__m256i bytes) {
    return _mm256_permute4x64_epi64(bytes, 0xd8);
}

SHARED_INLINE Halves look_up_any(const LiteralTable *table, __m256i index, __m256i skipped) {
    Halves lower = look_up(table->rows, 8, index | skipped);
    Halves upper = look_up(table->rows + 8, 8, (index ^ _mm256_set1_epi8(INT8_MIN)) | skipped);
    return (Halves){lower.low | upper.low, lower.high | upper.high};
}

// Returns a mask with a bit set for each vector of the page that holds a value which is not small.
SHARED_INLINE uint64_t vectors_not_small(const Strip *strip, size_t page, size_t size) {
    const uint8_t *marks = (const uint8_t *)strip->not_small + page / 8;
    uint64_t all_small = 0;
    for (size_t first = 0; first * VECTOR_BYTES < size; first += 8) {
        __m256i none = _mm256_cmpeq_epi32(load_vector(marks + 4 * first), _mm256_setzero_si256());
        all_small |= (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(none)) << first;
    }
    return _bzhi_u64(~all_small, (uint32_t)divide_up(size, VECTOR_BYTES));
}

// Fills the slots of a page's literals. Nearly all vectors hold only small values, which need a
// quarter of the table. The other vectors are looked up again in the whole table.
static void spell_literals(const Strip *strip, const LiteralTable *table, size_t page, size_t size,
                           uint16_t *slots) {
    const Halves small[] = {table->rows[0], table->rows[1], table->rows[2], table->rows[3]};
    for (size_t at = 0; at < size; at += VECTOR_BYTES) {
        __m256i index = add_bias(load_vector(strip->bytes + page + at)) |
                        set_bits_as_bytes(bits_at(strip->non_literals, page + at));
        store_slots(slots + at, look_up(small, COUNT_OF(small), unpacking_order(index)));
    }
    for (uint64_t others = vectors_not_small(strip, page, size); others; others &= others - 1) {
        size_t at = _tzcnt_u64(others) * VECTOR_BYTES;
        __m256i index = add_bias(load_vector(strip->bytes + page + at));
        __m256i skipped = set_bits_as_bytes(bits_at(strip->non_literals, page + at));
        store_slots(slots + at,
                    look_up_any(table, unpacking_order(index), unpacking_order(skipped)));
    }
}

typedef struct {
    const Codeword *code;
    uint32_t short_runs[SHORT_RUN]; // the two slots of a match, by its length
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

// This holds four strings of bits, one in each 64-bit lane.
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

// Joins slots into strings for put_bits. Eight slots nearly always fit in one string. The strings
// are in the lane order 0 2 1 3.
static Strings *join_slots(const uint16_t *slots, size_t size, Strings *strings) {
    for (size_t at = 0; at < size; at += VECTOR_BYTES) {
        __m256i front = *(const __m256i *)(slots + at), back = *(const __m256i *)(slots + at + 16);
        Strings even = join_four_slots(_mm256_unpacklo_epi64(front, back));
        Strings odd = join_four_slots(_mm256_unpackhi_epi64(front, back));
        __m256i lengths = even.lengths + odd.lengths;
        if (__builtin_expect(
                _mm256_movemask_epi8(_mm256_cmpgt_epi32(lengths, _mm256_set1_epi32(MAX_PUT_BITS))),
                0)) {
            *strings++ = join_four_slots(_mm256_permute4x64_epi64(front, 0xd8));
            *strings++ = join_four_slots(_mm256_permute4x64_epi64(back, 0xd8));
        } else {
            *strings++ = (Strings){even.bits | _mm256_sllv_epi64(odd.bits, even.lengths), lengths};
        }
    }
    return strings;
}

static __attribute__((noinline)) void put_strings(BitWriter *shared_writer, const Strings *strings,
                                                  const Strings *end) {
    // A local copy can stay in registers.
    BitWriter writer = *shared_writer;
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
        // A match that started in the previous page's last byte has its second slot here.
        slots[0] |= slots[PAGE_BYTES];
        slots[PAGE_BYTES] = 0;
        spell_matches(&matches, page, slots);
        Strings strings[2 * PAGE_BYTES / VECTOR_BYTES];
        put_strings(writer, strings, join_slots(slots, size, strings));
    }
}

const StripSteps png_steps_avx2 = {.probe_filters = png_probe_filters_avx2,
                                   .filter = png_filter_avx2,
                                   .find_runs = png_find_runs_avx2,
                                   .count_literals = png_count_literals_avx2,
                                   .put_symbols = put_symbols};
const PngKernels png_avx2 = {png_encode_on_cpu};
