#include "rects/formats/run_lengths.h"

enum {
    DIGIT_BITS = 5,
    SIGN = 16,
    MORE = 32,
    MAX_BITS = 50,
};

// Each character, minus '0', holds five bits of a number, lowest first, and a flag that says
// whether more follow. The number's last bit is its sign. From the fourth run on, the number is the
// difference from the run two before it.
bool unpack_run_lengths(Span text, RunLengths *runs, Report *report) {
    int64_t value = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < text.length && runs->count <= MAX_MASK_RUNS; i++) {
        int digit = (unsigned char)text.start[i] - '0';
        if (digit < 0 || digit >= 2 * MORE || bits == MAX_BITS)
            return false;
        value |= (int64_t)(digit % MORE) << bits;
        bits += DIGIT_BITS;
        if (digit & MORE)
            continue;
        value -= digit & SIGN ? (int64_t)1 << bits : 0;
        value += runs->count > 2 ? runs->items[runs->count - 2] : 0;
        if (value >> MAX_BITS || !ARRAY_APPEND(*runs, value, report))
            return false;
        value = 0, bits = 0;
    }
    return bits == 0;
}

void put_packed_run_lengths(const RunLengths *runs, FILE *out) {
    for (size_t i = 0; i < runs->count; i++) {
        int64_t value = runs->items[i] - (i > 2 ? runs->items[i - 2] : 0);
        for (bool has_more = true; has_more; value >>= DIGIT_BITS) {
            has_more = value < -SIGN || value >= SIGN;
            int character = '0' + (int)(value & (MORE - 1)) + (has_more ? MORE : 0);
            if (character == '\\')
                fputc_unlocked('\\', out);
            fputc_unlocked(character, out);
        }
    }
}

static void add_rectangle(Figures *figures, Area area, Report *report) {
    if (!area_is_empty(area) && add_point(figures, (double)area.left, (double)area.top, report))
        add_point(figures, (double)area.right, (double)area.bottom, report);
}

// A run becomes up to three rectangles: the rest of one column, some whole columns, and the start
// of another.
bool add_mask(Figures *figures, const RunLengths *runs, int64_t width, int64_t height,
              Report *report) {
    int64_t at = 0, pixels = width * height;
    for (size_t i = 0; i < runs->count && at <= pixels; i++) {
        int64_t x = at / height, y = at % height;
        at += runs->items[i];
        if (i % 2 == 0 || at > pixels)
            continue;
        int64_t end_x = at / height, end_y = at % height;
        add_rectangle(figures, (Area){x, y, x + 1, end_x == x ? end_y : height}, report);
        add_rectangle(figures, (Area){x + 1, 0, end_x, height}, report);
        add_rectangle(figures, (Area){end_x, 0, end_x + 1, end_x == x ? 0 : end_y}, report);
    }
    end_part(figures, PART_MASK, report);
    return at == pixels;
}

// This compares pairs of offsets by their first.
static int compare_starts(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

// Appends the offsets at which each column of the mask's rectangles starts and ends.
static bool add_offsets(const Figures *figures, const FigurePart *mask, int64_t width,
                        int64_t height, RunLengths *offsets, Report *report) {
    for (const Point *at = points_of(figures, mask), *end = at + mask->count; at < end; at += 2) {
        Area area = {(int64_t)at[0].x, (int64_t)at[0].y, (int64_t)at[1].x, (int64_t)at[1].y};
        area = area_within(area, (Area){0, 0, width, height});
        for (int64_t x = area.left; x < area.right && area.top < area.bottom; x++)
            if (!ARRAY_APPEND(*offsets, x * height + area.top, report) ||
                !ARRAY_APPEND(*offsets, x * height + area.bottom, report))
                return false;
    }
    return true;
}

bool run_lengths_of(const Figures *figures, uint32_t figure, int64_t width, int64_t height,
                    RunLengths *runs, Report *report) {
    runs->count = 0;
    for (const FigurePart *part = first_part(figures, figure); part; part = next_part(part))
        if (part->kind == PART_MASK && !add_offsets(figures, part, width, height, runs, report))
            return false;
    if (!ARRAY_RESERVE(*runs, 1, report))
        return false;
    // Columns that touch or overlap become one run.
    int64_t *offsets = runs->items;
    qsort(offsets, runs->count / 2, 2 * sizeof *offsets, compare_starts);
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i += 2) {
        if (!kept || offsets[i] > offsets[kept - 1]) {
            offsets[kept++] = offsets[i];
            offsets[kept++] = offsets[i + 1];
        } else if (offsets[i + 1] > offsets[kept - 1]) {
            offsets[kept - 1] = offsets[i + 1];
        }
    }
    if (!kept || offsets[kept - 1] < width * height)
        offsets[kept++] = width * height;
    for (size_t i = kept - 1; i > 0; i--)
        offsets[i] -= offsets[i - 1];
    runs->count = kept;
    return true;
}
