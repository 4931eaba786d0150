#include "codec/jpeg_scan.h"

#include <stdlib.h>

#include "codec/jpeg_segments.h"
#include "core/kernels/jpeg_codes.h"

enum {
    WINDOWS = 1 << JPEG_WINDOW_BITS,
    TABLES_PER_CLASS = JPEG_TABLES / 2,
    MAX_FILE_BYTES = 255 << 20, // keeps bit positions below 2^31
    PADDING_BITS = 7,           // at most, before a marker
    RUN_IN_BITS = 8 * 768,
    LEAST_STRETCH_BITS = 3 * RUN_IN_BITS,
};

typedef struct {
    JpegCodes codes;
    const JpegCodesKernels *kernels;
    size_t groups, groups_per_restart;
    uint8_t unstuffed[];
} Scan;

// False if there are more codes than their lengths allow.
static bool fill_steps(JpegCodes *codes, size_t table) {
    JpegSteps *steps = codes->steps[table];
    const uint8_t *counts = codes->counts[table], *symbol = counts + JPEG_MAX_CODE_BITS;
    uint8_t lengths[WINDOWS] = {0};
    size_t known = 0;
    memset(steps, 0, WINDOWS * sizeof *steps);
    for (unsigned length = 1; length <= JPEG_WINDOW_BITS; length++) {
        for (size_t i = 0; i < counts[length - 1]; i++) {
            size_t end = known + (WINDOWS >> length);
            if (end > WINDOWS)
                return false;
            memset(lengths + known, (int)length, end - known);
            for (JpegStep step = jpeg_step_of(table, length, *symbol++); known < end; known++)
                steps[known] = (JpegSteps){step, step};
        }
    }
    for (size_t window = 0; table >= TABLES_PER_CLASS && window < known; window++) {
        JpegStep step = steps[window].single;
        while (step.advance <= JPEG_BLOCK - JPEG_LATE_IN_BLOCK && step.bits < JPEG_WINDOW_BITS) {
            size_t next = (window << step.bits) % WINDOWS;
            if (next >= known || step.bits + lengths[next] > JPEG_WINDOW_BITS)
                break;
            step.bits += steps[next].single.bits;
            step.advance += steps[next].single.advance;
        }
        steps[window].several = step;
    }
    return true;
}

static bool define_tables(JpegCodes *codes, Bytes payload) {
    while (payload.size) {
        size_t is_ac = payload.data[0] >> 4, number = payload.data[0] & 15,
               size = 1 + JPEG_MAX_CODE_BITS;
        for (size_t length = 1; length <= JPEG_MAX_CODE_BITS; length++)
            size += big_endian_at(payload, length, 1);
        if (is_ac > 1 || number >= TABLES_PER_CLASS || size > payload.size)
            return false;
        size_t table = is_ac * TABLES_PER_CLASS + number;
        codes->counts[table] = payload.data + 1;
        if (!fill_steps(codes, table))
            return false;
        payload = bytes_from(payload, size);
    }
    return true;
}

// The first component has the most blocks in every file that goes to nvJPEG.
static bool plan_groups(Scan *scan, const JpegFile *jpeg, Bytes header) {
    JpegCodes *codes = &scan->codes;
    if (big_endian_at(header, 0, 1) != jpeg->components)
        return false;
    for (size_t i = 0; i < jpeg->components; i++) {
        uint32_t numbers = big_endian_at(header, 2 + 2 * i, 1);
        uint32_t dc = numbers >> 4, ac = TABLES_PER_CLASS + (numbers & 15);
        size_t blocks = (size_t)(jpeg->sampling[i] >> 4) * (jpeg->sampling[i] & 15);
        if (dc >= TABLES_PER_CLASS || ac >= JPEG_TABLES || !codes->counts[dc] ||
            !codes->counts[ac] || !blocks || codes->group_blocks + blocks > JPEG_MAX_GROUP_BLOCKS)
            return false;
        for (; blocks; blocks--, codes->group_blocks++) {
            codes->dc_tables[codes->group_blocks] = dc;
            codes->ac_tables[codes->group_blocks] = ac;
        }
    }
    scan->groups = divide_up(jpeg->width, 8 * (size_t)(jpeg->sampling[0] >> 4)) *
                   divide_up(jpeg->height, 8 * (size_t)(jpeg->sampling[0] & 15));
    return true;
}

// Moves the coded bytes up to the next marker, which must be `marker`, to bit `start`, leaving out
// the 0 that follows each 0xff. The limit is where their padding may begin; 0 if all is not well.
static JpegStretch take_interval(Scan *scan, Bytes *rest, uint32_t start, size_t marker) {
    uint8_t *first = scan->unstuffed + start / 8, *end = first;
    for (const uint8_t *mark; (mark = memchr(rest->data, 0xff, rest->size));) {
        size_t size = (size_t)(mark - rest->data);
        bool is_stuffed = HAS_AT(*rest, size, "\xff\0");
        end = mempcpy(end, rest->data, size + is_stuffed);
        *rest = bytes_from(*rest, is_stuffed ? size + 2 : size);
        if (!is_stuffed)
            break;
    }
    memset(end, 0, JPEG_OVERRUN_BYTES);
    Segment segment;
    bool is_well = end > first && take_segment(rest, &segment) && segment.marker == marker;
    return (JpegStretch){.start = start,
                         .limit = is_well ? start + 8 * (uint32_t)(end - first) - PADDING_BITS : 0};
}

// Groups of a flat picture can be shorter than the padding, so a few may still be to come.
static bool ends_after(const Scan *scan, JpegStretch interval, size_t groups) {
    uint32_t last = interval.limit + PADDING_BITS;
    for (; interval.groups < groups && interval.end < last; interval.groups++) {
        JpegStretch next = {.start = interval.end, .limit = interval.end + 1};
        scan->kernels->walk(&scan->codes, &next, 1);
        interval.end = next.end;
        interval.is_damaged |= next.is_damaged;
    }
    return !interval.is_damaged && interval.groups == groups && interval.end <= last;
}

// Without restarts only the first group's place is known. But a walk from anywhere soon falls into
// step with the true one, so a short run-in guesses where each stretch starts. The stretch before
// then proves the guess, or corrects it.
static bool whole_scan_is_sound(Scan *scan, Bytes rest) {
    JpegStretch whole = take_interval(scan, &rest, 0, MARKER_END), parts[JPEG_MAX_STRETCHES] = {0};
    uint32_t count = (uint32_t)min_size(whole.limit / LEAST_STRETCH_BITS + 1, JPEG_MAX_STRETCHES);
    for (uint32_t i = 1; i < count; i++) {
        parts[i].limit = whole.limit / count * i;
        parts[i].start = parts[i].limit - RUN_IN_BITS;
    }
    scan->kernels->walk(&scan->codes, parts, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = (JpegStretch){.start = parts[i].end,
                                 .limit = i + 1 < count ? parts[i + 1].limit : whole.limit};
    scan->kernels->walk(&scan->codes, parts, count);
    for (JpegStretch *part = parts; part < parts + count && !whole.is_damaged; part++) {
        if (part->start != whole.end) {
            part->start = whole.end;
            scan->kernels->walk(&scan->codes, part, 1);
        }
        whole.end = part->end;
        whole.groups += part->groups;
        whole.is_damaged = part->is_damaged;
    }
    return whole.limit && ends_after(scan, whole, scan->groups);
}

static bool intervals_are_sound(Scan *scan, Bytes rest) {
    size_t each = scan->groups_per_restart, total = divide_up(scan->groups, each);
    for (size_t first = 0; first < total; first += JPEG_MAX_STRETCHES) {
        JpegStretch intervals[JPEG_MAX_STRETCHES];
        size_t count = min_size(total - first, JPEG_MAX_STRETCHES);
        for (size_t i = 0; i < count; i++) {
            size_t marker =
                first + i + 1 < total ? MARKER_FIRST_RESTART + (first + i) % 8 : MARKER_END;
            intervals[i] =
                take_interval(scan, &rest, i ? intervals[i - 1].limit + PADDING_BITS : 0, marker);
            if (!intervals[i].limit)
                return false;
        }
        scan->kernels->walk(&scan->codes, intervals, count);
        for (size_t i = 0; i < count; i++)
            if (!ends_after(scan, intervals[i], min_size(each, scan->groups - (first + i) * each)))
                return false;
    }
    return true;
}

static bool check(Scan *scan, Bytes rest, const JpegFile *jpeg) {
    Segment segment = {0};
    while (segment.marker != MARKER_SCAN) {
        if (!take_segment(&rest, &segment) || (segment.marker == MARKER_HUFFMAN_TABLE &&
                                               !define_tables(&scan->codes, segment.payload)))
            return false;
        if (segment.marker == MARKER_RESTART_INTERVAL)
            scan->groups_per_restart = big_endian_at(segment.payload, 0, 2);
    }
    return plan_groups(scan, jpeg, segment.payload) &&
           (scan->groups_per_restart ? intervals_are_sound(scan, rest)
                                     : whole_scan_is_sound(scan, rest));
}

bool jpeg_scan_is_sound(const Executor *host, Bytes file, const JpegFile *jpeg) {
    (void)host; // unused where there is no vector code
    Scan *scan =
        file.size <= MAX_FILE_BYTES ? malloc(sizeof *scan + file.size + JPEG_OVERRUN_BYTES) : NULL;
    if (!scan)
        return false;
    memset(scan, 0, sizeof *scan);
    scan->codes.bytes = scan->unstuffed;
    scan->kernels = CPU_KERNELS(host, jpeg_codes);
    bool is_sound = check(scan, file, jpeg);
    free(scan);
    return is_sound;
}
