#include "codec/jpeg_scan.h"

#include <stdlib.h>

#include "codec/jpeg_segments.h"

enum {
    MAX_CODE_BITS = 16,
    WINDOW_BITS = 12,
    BLOCK = 64, // coefficients
    // Advances that tell a proper end of block from a bad code, or a run that overshoots it.
    END_OF_BLOCK = 2 * BLOCK,
    BAD_CODE = BLOCK + 1,
    TABLES_PER_CLASS = 2,
    MAX_GROUP_BLOCKS = 10,
    // The end of the bits is looked for after each block, which is at most 64 codes of 31 bits.
    OVERRUN_BYTES = 4 * BLOCK + 16,
};

// One or more codes, with the bits of their values.
typedef struct {
    uint8_t bits;
    uint8_t advance;      // in coefficients
    uint8_t last_code_at; // the advance of all but the last
    uint8_t is_known;
} Step;

typedef struct {
    const uint8_t *counts; // of codes of each length; their symbols follow. NULL if undefined.
    bool is_dc;
    Step steps[1 << WINDOW_BITS]; // for as many codes as lie within a window
} Table;

typedef struct {
    Table tables[2][TABLES_PER_CLASS];       // DC, then AC
    const Table *group[MAX_GROUP_BLOCKS][2]; // for each block of an MCU
    size_t group_blocks, groups, groups_per_restart;
    uint8_t unstuffed[];
} Scan;

static Step step_of(const Table *table, unsigned length, unsigned symbol) {
    unsigned zeros = symbol >> 4, value_bits = symbol & 15;
    unsigned advance = table->is_dc                ? (zeros ? BAD_CODE : 1)
                       : value_bits || zeros == 15 ? zeros + 1
                                                   : END_OF_BLOCK;
    return (Step){(uint8_t)(length + value_bits), (uint8_t)advance, 0, true};
}

// The one code that `bits` starts with. Codes count upward through each length in turn.
static Step search(const Table *table, uint64_t bits) {
    size_t first_code = 0, first_symbol = MAX_CODE_BITS;
    for (unsigned length = 1; length <= MAX_CODE_BITS; length++) {
        size_t count = table->counts[length - 1], rank = (bits >> (64 - length)) - first_code;
        if (rank < count)
            return step_of(table, length, table->counts[first_symbol + rank]);
        first_symbol += count;
        first_code = (first_code + count) * 2;
    }
    return (Step){0, BAD_CODE, 0, true};
}

// False if there are more codes than their lengths allow.
static bool fill_steps(Table *table) {
    Step singles[COUNT_OF(table->steps)] = {0};
    uint8_t lengths[COUNT_OF(table->steps)] = {0};
    const uint8_t *symbol = table->counts + MAX_CODE_BITS;
    size_t window = 0;
    for (unsigned length = 1; length <= WINDOW_BITS; length++) {
        for (size_t i = 0; i < table->counts[length - 1]; i++) {
            size_t end = window + (1U << (WINDOW_BITS - length));
            if (end > COUNT_OF(singles))
                return false;
            for (Step step = step_of(table, length, *symbol++); window < end; window++)
                singles[window] = step, lengths[window] = (uint8_t)length;
        }
    }
    for (window = 0; window < COUNT_OF(singles); window++) {
        Step step = singles[window];
        while (!table->is_dc && step.is_known && step.advance < BLOCK && step.bits < WINDOW_BITS) {
            size_t next = (window << step.bits) % COUNT_OF(singles);
            if (!singles[next].is_known || step.bits + lengths[next] > WINDOW_BITS)
                break;
            step.bits += singles[next].bits;
            step.last_code_at = step.advance;
            step.advance += singles[next].advance;
        }
        table->steps[window] = step;
    }
    return true;
}

static bool define_tables(Scan *scan, Bytes payload) {
    while (payload.size) {
        size_t class = payload.data[0] >> 4, number = payload.data[0] & 15,
               size = 1 + MAX_CODE_BITS;
        for (size_t length = 1; length <= MAX_CODE_BITS; length++)
            size += big_endian_at(payload, length, 1);
        if (class > 1 || number >= TABLES_PER_CLASS || size > payload.size)
            return false;
        Table *table = &scan->tables[class][number];
        table->counts = payload.data + 1;
        table->is_dc = class == 0;
        if (!fill_steps(table))
            return false;
        payload = bytes_from(payload, size);
    }
    return true;
}

// The first component has the most blocks in every file that goes to nvJPEG.
static bool plan_groups(Scan *scan, const JpegFile *jpeg, Bytes header) {
    if (big_endian_at(header, 0, 1) != jpeg->components)
        return false;
    for (size_t i = 0; i < jpeg->components; i++) {
        size_t dc = big_endian_at(header, 2 + 2 * i, 1) >> 4,
               ac = big_endian_at(header, 2 + 2 * i, 1) & 15;
        size_t blocks = (size_t)(jpeg->sampling[i] >> 4) * (jpeg->sampling[i] & 15);
        if (max_size(dc, ac) >= TABLES_PER_CLASS || !scan->tables[0][dc].counts ||
            !scan->tables[1][ac].counts || !blocks ||
            scan->group_blocks + blocks > MAX_GROUP_BLOCKS)
            return false;
        for (; blocks; blocks--, scan->group_blocks++) {
            scan->group[scan->group_blocks][0] = &scan->tables[0][dc];
            scan->group[scan->group_blocks][1] = &scan->tables[1][ac];
        }
    }
    scan->groups = divide_up(jpeg->width, 8 * (size_t)(jpeg->sampling[0] >> 4)) *
                   divide_up(jpeg->height, 8 * (size_t)(jpeg->sampling[0] & 15));
    return true;
}

// Takes the coded bytes up to the next marker, leaving out the 0 that follows each 0xff.
static size_t unstuff(Bytes *rest, uint8_t *target) {
    uint8_t *end = target;
    for (const uint8_t *mark; (mark = memchr(rest->data, 0xff, rest->size));) {
        size_t size = (size_t)(mark - rest->data);
        bool is_stuffed = HAS_AT(*rest, size, "\xff\0");
        end = mempcpy(end, rest->data, size + is_stuffed);
        *rest = bytes_from(*rest, is_stuffed ? size + 2 : size);
        if (!is_stuffed)
            break;
    }
    memset(end, 0, OVERRUN_BYTES);
    return (size_t)(end - target);
}

typedef struct {
    const uint8_t *next;
    uint64_t bits; // the first `count` from the top are taken from before `next`
    unsigned count;
} BitReader;

SHARED_INLINE void refill(BitReader *reader) {
    uint64_t word = 0;
    memcpy(&word, reader->next, sizeof word);
    reader->bits |= __builtin_bswap64(word) >> reader->count;
    reader->next += (63 - reader->count) / 8;
    reader->count |= 56;
}

// Returns the new position in the block. The look-up does not wait for the refill: a step takes at
// most 31 of 56 bits, so a window is always left.
SHARED_INLINE size_t take_step(BitReader *reader, const Table *table, size_t position) {
    Step step = table->steps[reader->bits >> (64 - WINDOW_BITS)];
    refill(reader);
    if (__builtin_expect(!step.is_known || position + step.last_code_at >= BLOCK, false))
        step = search(table, reader->bits);
    reader->bits <<= step.bits;
    reader->count -= step.bits;
    return position + step.advance;
}

static bool groups_fill(const Scan *scan, size_t groups, size_t size) {
    BitReader reader = {.next = scan->unstuffed};
    size_t used_bits = 0;
    refill(&reader);
    for (; groups; groups--) {
        for (size_t block = 0; block < scan->group_blocks; block++) {
            size_t position = take_step(&reader, scan->group[block][0], 0);
            while (position < BLOCK)
                position = take_step(&reader, scan->group[block][1], position);
            used_bits = 8 * (size_t)(reader.next - scan->unstuffed) - reader.count;
            if ((position > BLOCK && position <= END_OF_BLOCK) || used_bits > 8 * size)
                return false;
        }
    }
    return divide_up(used_bits, 8) == size;
}

static bool walk(Scan *scan, Bytes rest, const JpegFile *jpeg) {
    Segment segment = {0};
    while (segment.marker != MARKER_SCAN) {
        if (!take_segment(&rest, &segment) ||
            (segment.marker == MARKER_HUFFMAN_TABLE && !define_tables(scan, segment.payload)))
            return false;
        if (segment.marker == MARKER_RESTART_INTERVAL)
            scan->groups_per_restart = big_endian_at(segment.payload, 0, 2);
    }
    if (!plan_groups(scan, jpeg, segment.payload))
        return false;
    for (size_t left = scan->groups, restarts = 0; left; restarts++) {
        size_t groups = scan->groups_per_restart ? min_size(scan->groups_per_restart, left) : left;
        left -= groups;
        if (!groups_fill(scan, groups, unstuff(&rest, scan->unstuffed)) ||
            !take_segment(&rest, &segment) ||
            segment.marker != (left ? MARKER_FIRST_RESTART + restarts % 8 : MARKER_END))
            return false;
    }
    return true;
}

bool jpeg_scan_is_sound(Bytes file, const JpegFile *jpeg) {
    Scan *scan = malloc(sizeof *scan + file.size + OVERRUN_BYTES);
    bool is_sound = scan && walk(memset(scan, 0, sizeof *scan), file, jpeg);
    free(scan);
    return is_sound;
}
