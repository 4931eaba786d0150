#include "codec/png/read_strips.h"

#include <isa-l/igzip_lib.h>
#include <string.h>

#include "base/array.h"
#include "base/mapping.h"
#include "base/thread.h"
#include "codec/png/expand.h"
#include "codec/png/flaws.h"

enum {
    BAND_BYTES = 512 << 10, // A band stays in the cache from inflating to expanding.
    // A larger image gets a thread for inflating, which runs up to this many bytes ahead.
    RING_BYTES = 32 << 20,
    MAX_ROW_BYTES = 1 << 30, // ISA-L counts in 32 bits
};

typedef struct {
    StripReader reader;
    const Source *source;
    const PngFile *png;
    size_t row_bytes, band_rows;
    Bytes rest;
    size_t idats_left;
    struct inflate_state inflater;
    MappedWalk walk; // This drops the file's pages, which would pile up while inflating ahead.

    size_t ring_bands;
    pthread_t thread;
    bool has_thread, is_closing;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t inflated, released; // These count bands.
    Report inflating;          // A failure here belongs to the first band that is not inflated.
    size_t unfiltered;
    // This is the ring of bands. Each is preceded by the last row of the band before, unfiltered.
    // Each row starts with its filter byte.
    uint8_t rows[];
} PngStrips;

// A band and the row above it fill whole waves, unless two such bands would overflow the ring.
static size_t band_rows_of(const PngFile *png) {
    size_t pitch = png_stored_row_bytes(png) + 1;
    size_t rows = max_size(BAND_BYTES / pitch / PNG_WAVE_ROWS, 1) * PNG_WAVE_ROWS - 1;
    return min_size(min_size(rows, divide_up(RING_BYTES / 2, pitch)), png->height);
}

static size_t band_bytes_of(const PngFile *png) {
    return (band_rows_of(png) + 1) * (png_stored_row_bytes(png) + 1);
}

static size_t ring_bands_of(const PngFile *png, size_t threads) {
    bool is_large = saturating_product(png_stored_row_bytes(png), png->height) > RING_BYTES;
    return threads > 1 && is_large ? max_size(RING_BYTES / band_bytes_of(png), 2) : 1;
}

static size_t reader_bytes(const PngFile *png, size_t threads) {
    return sizeof(PngStrips) + ring_bands_of(png, threads) * band_bytes_of(png);
}

StripPlan png_plan_strips(const Source *source, size_t threads) {
    const PngFile *png = PARSED(source, const PngFile);
    return (StripPlan){.rows = !png->is_interlaced && png_stored_row_bytes(png) < MAX_ROW_BYTES,
                       .heap_bytes = reader_bytes(png, threads)};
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
    size_t most = png_max_surplus(pitch * strips->png->height, strips->row_bytes);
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
}

static FilteredRows band_at(PngStrips *strips, size_t band) {
    const PngFile *png = strips->png;
    return (FilteredRows){
        .stream = strips->rows + band % strips->ring_bands * band_bytes_of(png),
        .row_bytes = strips->row_bytes,
        .rows = 1 + min_size(strips->band_rows, png->height - band * strips->band_rows),
        .pixel_bytes = divide_up(png->channels * png->depth, 8)};
}

static uint8_t *row_of_band(FilteredRows band, size_t row) {
    return (uint8_t *)band.stream + row * (band.row_bytes + 1);
}

static bool inflate_band(PngStrips *strips, size_t number, Report *report) {
    FilteredRows band = band_at(strips, number);
    size_t bytes = (band.rows - 1) * (band.row_bytes + 1);
    mapped_walk_to(&strips->walk, strips->inflater.next_in);
    if (inflate_into(strips, row_of_band(band, 1), bytes, report) < bytes && !failed(report))
        png_fail_to_inflate(strips->png, false, report);
    return !failed(report);
}

static void inflate_ahead(void *context) {
    PngStrips *strips = context;
    Report own = {0};
    pthread_mutex_lock(&strips->lock);
    while (!strips->is_closing && !failed(&own) &&
           strips->inflated * strips->band_rows < strips->png->height) {
        size_t band = strips->inflated;
        if (band == strips->released + strips->ring_bands) {
            pthread_cond_wait(&strips->changed, &strips->lock);
            continue;
        }
        pthread_mutex_unlock(&strips->lock);
        bool is_inflated = inflate_band(strips, band, &own);
        pthread_mutex_lock(&strips->lock);
        strips->inflated += is_inflated;
        report_merge(&strips->inflating, &own, NULL);
        pthread_cond_signal(&strips->changed);
    }
    pthread_mutex_unlock(&strips->lock);
}

static bool await_band(PngStrips *strips, size_t number, Report *report) {
    pthread_mutex_lock(&strips->lock);
    strips->released = number;
    pthread_cond_signal(&strips->changed);
    while (strips->inflated <= number && !failed(&strips->inflating))
        pthread_cond_wait(&strips->changed, &strips->lock);
    if (strips->inflated <= number)
        report_merge(report, &strips->inflating, NULL);
    pthread_mutex_unlock(&strips->lock);
    return !failed(report);
}

static bool unfilter_next_band(PngStrips *strips, Executor *host) {
    size_t number = strips->unfiltered++;
    FilteredRows band = band_at(strips, number);
    if (number)
        memcpy(row_of_band(band, 0) + 1,
               row_of_band(band_at(strips, number - 1), strips->band_rows) + 1, band.row_bytes);
    if (!(strips->has_thread ? await_band : inflate_band)(strips, number, host->report) ||
        !png_filters_are_known(band, host->report))
        return false;
    CPU_KERNELS(host, png_unfilter)->unfilter(band, row_of_band(band, 0) + 1, band.row_bytes + 1);
    return true;
}

static void stop_thread(PngStrips *strips) {
    if (!strips->has_thread)
        return;
    pthread_mutex_lock(&strips->lock);
    strips->is_closing = true;
    pthread_cond_signal(&strips->changed);
    pthread_mutex_unlock(&strips->lock);
    pthread_join(strips->thread, NULL);
    strips->has_thread = false;
}

static void read_strip(StripReader *reader, Executor *host, size_t top, const Image *strip) {
    PngStrips *strips = (PngStrips *)reader;
    const PngFile *png = strips->png;
    Image rows = *strip;
    Expansion expansion = {
        .png = png,
        .image = &rows,
        .pass = {.x_step = 1, .y_step = 1, .width = png->width, .row_bytes = strips->row_bytes},
        .pitch = strips->row_bytes + 1};
    png_prepare_expansion(&expansion);
    for (size_t y = top, end = top + strip->shape.height; y < end; y += rows.shape.height) {
        size_t band = y / strips->band_rows, first = y % strips->band_rows;
        if (band == strips->unfiltered && !unfilter_next_band(strips, host))
            return;
        rows = image_window(strip, 0, y - top, png->width,
                            min_size(strips->band_rows - first, end - y));
        expansion.rows = row_of_band(band_at(strips, band), 1 + first) + 1;
        png_expand_rows(&expansion, 0, rows.shape.height);
    }
    if (expansion.has_index_past_table)
        png_note_missing_colours(strips->source, host->report);
    if (top + strip->shape.height == png->height) {
        stop_thread(strips);
        read_ending(strips, host->report);
    }
}

static void close_strips(StripReader *reader) {
    stop_thread((PngStrips *)reader);
    free(reader);
}

StripReader *png_open_strips(const Source *source, Executor *host) {
    const PngFile *png = PARSED(source, const PngFile);
    size_t threads = thread_pool_size(host->threads);
    PngStrips *strips = array_of_zeros(1, reader_bytes(png, threads), host->report);
    if (!strips)
        return NULL;
    strips->reader = (StripReader){.read = read_strip, .close = close_strips};
    strips->source = source;
    strips->png = png;
    strips->row_bytes = png_stored_row_bytes(png);
    strips->band_rows = band_rows_of(png);
    strips->rest = png->from_first_idat;
    strips->idats_left = png->idat_count;
    isal_inflate_init(&strips->inflater);
    strips->inflater.crc_flag = ISAL_ZLIB;
    strips->ring_bands = ring_bands_of(png, threads);
    pthread_mutex_init(&strips->lock, NULL);
    pthread_cond_init(&strips->changed, NULL);
    // A thread that cannot start only costs speed.
    if (take_input(strips, host->report) && strips->ring_bands > 1)
        strips->has_thread = thread_start(&strips->thread, inflate_ahead, strips);
    return &strips->reader;
}
