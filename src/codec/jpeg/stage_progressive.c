// The segments are those of ITU-T T.81, B.2, and the rules for a script of scans are in its G.1.1.
#include "codec/jpeg/stage_progressive.h"

#include "codec/jpeg/code.h"
#include "codec/jpeg/ending.h"
#include "codec/jpeg/intervals.h"
#include "codec/jpeg/tables.h"

enum {
    HUFFMAN_TABLES = 4, // of each class
    MAX_LOW_BIT = 13,
    UNSEEN = UINT8_MAX,
    // One warp walks a whole scan, so the slowest scan sets the time of the file's batch. A scan's
    // cost is in bytes of codes that would take as long.
    COST_OF_BLOCK = 3,
    COST_OF_INTERVAL = 64,
    MAX_COST_IN_BATCH = 512 << 10,
    MAX_COST = 8 << 20,
};

typedef struct {
    ProgressiveCounts counts;
    size_t cost; // of the slowest scan
} Survey;

// Counts what the markers announce, without checking anything.
static Survey survey_scans(Bytes file, const JpegFile *jpeg, JpegLayout layout) {
    Survey survey = {.counts.bytes = file.size - jpeg->headers.size};
    size_t cost = 0;
    Segment segment;
    for (Bytes rest = bytes_from(file, jpeg->headers.size), before = rest;
         take_segment(&rest, &segment); before = rest) {
        cost += before.size - rest.size - segment.payload.size;
        survey.cost = max_size(survey.cost, cost);
        if (segment.marker == MARKER_END)
            break;
        if (segment.marker == MARKER_SCAN) {
            cost = 0;
            survey.counts.scans++;
            survey.counts.codes += min_size(big_endian_at(segment.payload, 0, 1), JPEG_COMPONENTS);
        }
        if (segment.marker >= MARKER_FIRST_RESTART && segment.marker < MARKER_START) {
            cost += COST_OF_INTERVAL;
            survey.counts.intervals++;
        }
    }
    survey.counts.intervals += survey.counts.scans;
    survey.cost +=
        (size_t)COST_OF_BLOCK * jpeg_mcu_count(layout) * layout.luma_across * layout.luma_down;
    return survey;
}

// This is what the segments so far have said.
typedef struct {
    const JpegFile *jpeg;
    ProgressiveJpeg *staged;
    uint8_t component_ids[JPEG_COMPONENTS];
    // Each table is its 16 counts and then its symbols. The DC tables come first.
    const uint8_t *tables[2][HUFFMAN_TABLES];
    unsigned restart_interval;
    // For each coefficient, these are the lowest bit given so far, and the scan that gave it.
    uint8_t low_bits[JPEG_COMPONENTS][JPEG_BLOCK], last_scans[JPEG_COMPONENTS][JPEG_BLOCK];
} Script;

static bool take_huffman_tables(Script *script, Bytes payload) {
    while (payload.size) {
        size_t class = payload.data[0] >> 4, number = payload.data[0] & 15, symbols = 0;
        for (size_t length = 1; length <= JPEG_MAX_CODE_BITS; length++)
            symbols += big_endian_at(payload, length, 1);
        size_t size = 1 + JPEG_MAX_CODE_BITS + symbols;
        if (class > 1 || number >= HUFFMAN_TABLES || symbols > UINT8_MAX + 1 || size > payload.size)
            return false;
        script->tables[class][number] = payload.data + 1;
        payload = bytes_from(payload, size);
    }
    return true;
}

// Returns false unless the scan gives just the bits that are due for this component. `high_bit` is
// the lowest bit that the scan takes for given.
static bool follow_progression(Script *script, ProgressiveScan *scan, size_t component,
                               unsigned high_bit) {
    uint8_t *low_bits = script->low_bits[component], *last_scans = script->last_scans[component];
    if (scan->first && low_bits[0] == UNSEEN)
        return false;
    for (size_t i = scan->first; i <= scan->last; i++) {
        if (low_bits[i] != (scan->refines ? high_bit : UNSEEN))
            return false;
        if (scan->refines && i)
            script->staged->scans[scan->earlier_scans[i] = last_scans[i]].is_refined = true;
        low_bits[i] = scan->low_bit;
        last_scans[i] = (uint8_t)script->staged->used.scans;
    }
    return true;
}

// `selectors` has the number of a DC table in its high 4 bits, and of an AC table in its low 4.
static bool add_code(Script *script, ProgressiveScan *scan, unsigned selectors) {
    ProgressiveJpeg *staged = script->staged;
    bool is_ac = scan->first > 0;
    if (!is_ac && scan->refines)
        return true;
    unsigned number = is_ac ? selectors & 15 : selectors >> 4;
    const uint8_t *table = number < HUFFMAN_TABLES ? script->tables[is_ac][number] : NULL;
    scan->code_count++;
    return table && staged->used.codes < staged->room.codes &&
           jpeg_build_code(table, table + JPEG_MAX_CODE_BITS,
                           is_ac ? JPEG_CODE_PROGRESSIVE_AC : JPEG_CODE_DC,
                           &staged->codes[staged->used.codes++]);
}

static void count_blocks(const Script *script, ProgressiveScan *scan, bool is_luma_alone) {
    if (is_luma_alone) {
        scan->blocks_per_mcu = 1;
        scan->luma_blocks_across = (uint32_t)divide_up(script->jpeg->width, JPEG_BLOCK_SIDE);
        scan->block_count =
            scan->luma_blocks_across * (uint32_t)divide_up(script->jpeg->height, JPEG_BLOCK_SIDE);
    } else {
        scan->block_count = jpeg_mcu_count(script->staged->layout) * scan->blocks_per_mcu;
    }
    scan->blocks_per_interval = script->restart_interval
                                    ? script->restart_interval * scan->blocks_per_mcu
                                    : scan->block_count;
}

static bool take_scan_header(Script *script, Bytes header, ProgressiveScan *scan) {
    const ProgressiveJpeg *staged = script->staged;
    size_t count = big_endian_at(header, 0, 1), component = 0;
    if (count == 0 || header.size != 4 + 2 * count)
        return false;
    const uint8_t *band = header.data + 1 + 2 * count;
    unsigned high_bit = band[2] >> 4;
    *scan = (ProgressiveScan){.first = band[0],
                              .last = band[1],
                              .low_bit = band[2] & 15,
                              .refines = high_bit > 0,
                              .first_code = (uint32_t)staged->used.codes,
                              .first_interval = (uint32_t)staged->used.intervals};
    bool is_band = scan->first ? scan->first <= scan->last && scan->last < JPEG_BLOCK && count == 1
                               : scan->last == 0;
    if (!is_band || scan->low_bit > MAX_LOW_BIT || (high_bit && high_bit != scan->low_bit + 1u))
        return false;
    // The components must come in the frame's order.
    for (size_t i = 0; i < count; i++, component++) {
        const uint8_t *fields = header.data + 1 + 2 * i;
        while (component < script->jpeg->components &&
               script->component_ids[component] != fields[0])
            component++;
        if (component == script->jpeg->components ||
            !follow_progression(script, scan, component, high_bit) ||
            !add_code(script, scan, fields[1]))
            return false;
        for (unsigned block = 0; block < staged->layout.blocks_per_mcu; block++)
            if (jpeg_component_of(staged->layout, block) == component) {
                scan->blocks_in_mcu[scan->blocks_per_mcu] = (uint8_t)block;
                scan->code_of_block[scan->blocks_per_mcu++] = (uint8_t)i;
            }
    }
    count_blocks(script, scan, count == 1 && header.data[1] == script->component_ids[0]);
    return true;
}

// Takes a scan's header, and its codes from `rest`.
static bool take_scan(Script *script, Bytes header, Bytes *rest) {
    ProgressiveJpeg *staged = script->staged;
    ProgressiveCounts *used = &staged->used;
    ProgressiveScan *scan = &staged->scans[used->scans];
    if (used->scans == staged->room.scans || rest->size > staged->room.bytes - used->bytes ||
        !take_scan_header(script, header, scan))
        return false;
    used->scans++;
    size_t intervals = divide_up(scan->block_count, scan->blocks_per_interval);
    if (intervals > staged->room.intervals - used->intervals)
        return false;
    for (size_t interval = 0; interval < intervals; interval++) {
        size_t size = jpeg_unstuff(rest, staged->bytes + used->bytes, rest->size);
        if (size == 0 || (interval + 1 < intervals && !jpeg_end_interval(rest, interval, SIZE_MAX)))
            return false;
        used->bytes += size;
        staged->interval_starts[++used->intervals] = (uint32_t)(8 * used->bytes);
    }
    return true;
}

static bool take_component_ids(Script *script, Bytes frame) {
    for (size_t i = 0; i < script->jpeg->components; i++) {
        script->component_ids[i] = (uint8_t)big_endian_at(frame, 6 + 3 * i, 1);
        if (memchr(script->component_ids, script->component_ids[i], i))
            return false;
    }
    return true;
}

static bool take_any_segment(Script *script, Segment segment, Bytes *rest) {
    switch (segment.marker) {
    case MARKER_HUFFMAN_TABLE:
        return take_huffman_tables(script, segment.payload);
    case MARKER_RESTART_INTERVAL:
        script->restart_interval = big_endian_at(segment.payload, 0, 2);
        return segment.payload.size == 2;
    case MARKER_SCAN:
        return take_scan(script, segment.payload, rest);
    case MARKER_COMMENT:
        return true;
    default:
        // libjpeg has checked the segments before the first scan.
        return script->staged->used.scans == 0 &&
               (!marker_is_frame(segment.marker) || take_component_ids(script, segment.payload));
    }
}

// Takes the next segment, if nothing but fill bytes lies before its marker.
static bool take_adjacent_segment(Bytes *rest, Segment *segment) {
    while (HAS_AT(*rest, 0, "\xff\xff"))
        *rest = bytes_from(*rest, 1);
    return big_endian_at(*rest, 0, 2) > 0xff00 && take_segment(rest, segment);
}

// libjpeg smooths the blocks of a file that lacks some bits, so such a file is left to it.
static bool is_complete(const Script *script) {
    for (size_t component = 0; component < script->jpeg->components; component++)
        for (size_t i = 0; i < JPEG_BLOCK; i++)
            if (script->low_bits[component][i])
                return false;
    return true;
}

// The CPU's reader may find that the end marker belongs to a trailer, or that other files follow.
static bool has_harmless_trailer(Bytes file, const JpegFile *jpeg) {
    Bytes image;
    bool has_end = false;
    return jpeg_find_end(file, jpeg, &image, &has_end, &(Report){0}) && has_end;
}

static bool stage_scans(Bytes file, const JpegFile *jpeg, ProgressiveJpeg *staged) {
    Script script = {.jpeg = jpeg, .staged = staged};
    memset(script.low_bits, UNSEEN, sizeof script.low_bits);
    staged->interval_starts[0] = 0;
    if (!jpeg_read_quantizers(file, jpeg, staged->quantizers))
        return false;
    Segment segment = {0};
    for (Bytes rest = file; take_adjacent_segment(&rest, &segment);) {
        if (segment.marker == MARKER_END) {
            size_t size = staged->used.bytes;
            memset(staged->bytes + size, 0, round_up(size, sizeof(uint32_t)) - size);
            return is_complete(&script) && (!rest.size || has_harmless_trailer(file, jpeg));
        }
        if (!take_any_segment(&script, segment, &rest))
            return false;
    }
    return false;
}

bool jpeg_stage_progressive(Executor *host, const Source *source, ProgressiveJpeg *staged) {
    const JpegFile *jpeg = PARSED(source, const JpegFile);
    JpegLayout layout = jpeg_layout_of(jpeg);
    Survey survey = survey_scans(source->file, jpeg, layout);
    bool is_in_reach = survey.cost <= MAX_COST && survey.counts.scans <= JPEG_MAX_SCANS;
    *staged = jpeg_reserve_progressive(host, layout,
                                       is_in_reach ? survey.counts : (ProgressiveCounts){0});
    if (exec_is_live(host) && !is_in_reach)
        fail_as(host->report, FAILURE_DECLINED, "the GPU would be slow on this JPEG's scans");
    if (exec_is_live(host) && !stage_scans(source->file, jpeg, staged))
        fail_as(host->report, FAILURE_DECLINED, "the GPU cannot decode this JPEG's layout");
    return survey.cost <= MAX_COST_IN_BATCH;
}
