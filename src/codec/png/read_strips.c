#include "codec/png/read_strips.h"

#include <isa-l/igzip_lib.h>
#include <string.h>

#include "base/array.h"
#include "codec/png/expand.h"
#include "codec/png/flaws.h"

enum {
    BAND_BYTES = 512 << 10,   // stays in the cache from inflating to expanding
    MOST_ROW_BYTES = 1 << 30, // ISA-L counts in 32 bits
};

typedef struct {
    StripReader reader;
    const Source *source;
    const PngFile *png;
    size_t row_bytes, band_rows;
    Bytes rest;
    size_t idats_left;
    bool left_palette;
    struct inflate_state inflater;
    // The last row that was read, unfiltered, and then a band. Each starts with its filter.
    uint8_t rows[];
} PngStrips;

static size_t stored_row_bytes(const PngFile *png) {
    return divide_up(png->width * png->channels * png->depth, 8);
}

static size_t band_rows_of(const PngFile *png) {
    return min_size(divide_up(BAND_BYTES, stored_row_bytes(png) + 1), png->height);
}

static size_t reader_bytes(const PngFile *png) {
    return sizeof(PngStrips) + (band_rows_of(png) + 1) * (stored_row_bytes(png) + 1);
}

StripPlan png_plan_strips(const Source *source, size_t threads) {
    (void)threads;
    const PngFile *png = PARSED(source, const PngFile);
    return (StripPlan){!png->is_interlaced && stored_row_bytes(png) < MOST_ROW_BYTES,
                       .heap_bytes = reader_bytes(png)};
}

static bool take_input(PngStrips *strips, Report *report) {
    Bytes payload;
    strips->idats_left--;
    if (!png_take_idat(&strips->rest, &payload, report))
        return false;
    strips->inflater.next_in = (uint8_t *)payload.data;
    strips->inflater.avail_in = (uint32_t)payload.size;
    return true;
}

// Gives fewer than `size` bytes only at the stream's end, or on failure.
static size_t inflate_into(PngStrips *strips, uint8_t *target, size_t size, Report *report) {
    struct inflate_state *inflater = &strips->inflater;
    inflater->next_out = target;
    inflater->avail_out = (uint32_t)size;
    while (inflater->avail_out && inflater->block_state != ISAL_BLOCK_FINISH && !failed(report)) {
        uint32_t room = inflater->avail_out, input = inflater->avail_in;
        bool is_damaged = isal_inflate(inflater) != ISAL_DECOMP_OK;
        bool is_stuck = inflater->avail_out == room && inflater->avail_in == input &&
                        inflater->block_state != ISAL_BLOCK_FINISH;
        if (is_damaged || (is_stuck && (input || !strips->idats_left)))
            png_fail_to_inflate(strips->png, true, report);
        else if (is_stuck)
            take_input(strips, report);
    }
    return size - inflater->avail_out;
}

// The checksum follows the last row.
static void read_ending(PngStrips *strips, Report *report) {
    size_t pitch = strips->row_bytes + 1, room = (strips->band_rows + 1) * pitch, surplus = 0;
    size_t most = png_most_surplus(pitch * strips->png->height, strips->row_bytes);
    while (strips->inflater.block_state != ISAL_BLOCK_FINISH && surplus <= most && !failed(report))
        surplus += inflate_into(strips, strips->rows, min_size(room, BAND_BYTES), report);
    if (surplus > most)
        png_fail_to_inflate(strips->png, false, report);
    // The inflater holds some bits that it has fetched ahead.
    bool has_surplus = surplus || strips->inflater.avail_in || strips->inflater.read_in_length >= 8;
    while (strips->idats_left && !failed(report) && take_input(strips, report))
        has_surplus = has_surplus || strips->inflater.avail_in;
    if (!failed(report))
        png_note_ending(strips->source, has_surplus, report);
    if (!failed(report) && strips->left_palette)
        png_note_missing_colours(strips->source, report);
}

static void read_strip(StripReader *reader, Executor *host, size_t top, const Image *strip) {
    PngStrips *strips = (PngStrips *)reader;
    const PngFile *png = strips->png;
    size_t pitch = strips->row_bytes + 1;
    Image band = *strip;
    Expansion expansion = {
        png,
        &band,
        {.x_step = 1, .y_step = 1, .width = png->width, .row_bytes = strips->row_bytes},
        strips->rows + pitch + 1,
        .pitch = pitch};
    png_prepare_expansion(&expansion);
    for (size_t y = 0; y < strip->shape.height; y += strips->band_rows) {
        size_t count = min_size(strips->band_rows, strip->shape.height - y);
        FilteredRows rows = {strips->rows, strips->row_bytes, count + 1,
                             divide_up(png->channels * png->depth, 8)};
        if (inflate_into(strips, strips->rows + pitch, count * pitch, host->report) <
                count * pitch &&
            !failed(host->report))
            png_fail_to_inflate(png, false, host->report);
        if (failed(host->report) || !png_filters_are_known(rows, host->report))
            return;
        CPU_KERNELS(host, png_unfilter)->unfilter(rows, strips->rows + 1, pitch);
        band = image_window(strip, 0, y, png->width, count);
        png_expand_rows(&expansion, 0, count);
        memcpy(strips->rows + 1, strips->rows + count * pitch + 1, strips->row_bytes);
    }
    strips->left_palette = strips->left_palette || expansion.left_table;
    if (top + strip->shape.height == png->height)
        read_ending(strips, host->report);
}

static void close_strips(StripReader *reader) {
    free(reader);
}

StripReader *png_open_strips(const Source *source, Executor *host) {
    const PngFile *png = PARSED(source, const PngFile);
    PngStrips *strips = array_of_zeros(1, reader_bytes(png), host->report);
    if (!strips)
        return NULL;
    strips->reader = (StripReader){read_strip, .close = close_strips};
    strips->source = source;
    strips->png = png;
    strips->row_bytes = stored_row_bytes(png);
    strips->band_rows = band_rows_of(png);
    strips->rest = png->from_first_idat;
    strips->idats_left = png->idat_count;
    isal_inflate_init(&strips->inflater);
    strips->inflater.crc_flag = ISAL_ZLIB;
    take_input(strips, host->report);
    return &strips->reader;
}
