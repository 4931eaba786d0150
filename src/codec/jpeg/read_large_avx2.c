// Each round decodes enough bands to fill the ring, with one task for each checkpoint. Their rows
// are then converted to pixels as they are asked for.
#include "codec/jpeg/read_large_avx2.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "codec/jpeg/bands_avx2.h"
#include "codec/jpeg/tables.h"

enum {
    MIN_RING_BYTES = 6 << 20,
    MIN_KEPT_BANDS = 4,
    MAX_WORKERS = 32,
};

_Static_assert(2 * MIN_RING_BYTES + MAX_WORKERS * sizeof(JpegBandDecoder) < 17 << 20,
               "large_jpeg_bytes counts these");

struct LargeJpeg {
    JpegTables tables;
    JpegBands bands;
    JpegCheckpoints known;
    size_t bands_done, trailing_bytes;
    uint8_t *scratch;
    JpegBandDecoder *decoders;
    atomic_bool has_declined;
};

static JpegBands ring_for(const JpegFile *jpeg, Shape shape) {
    JpegBands bands = jpeg_bands_of(jpeg_layout_of(jpeg), shape, MIN_KEPT_BANDS);
    while (jpeg_planes_bytes(&bands) < MIN_RING_BYTES)
        bands.kept *= 2;
    return bands;
}

static size_t bytes_for(const JpegFile *jpeg, Shape shape) {
    JpegBands bands = ring_for(jpeg, shape);
    return sizeof(LargeJpeg) + CACHE_LINE +
           MAX_WORKERS * (sizeof(JpegBandDecoder) + jpeg_scratch_bytes(&bands)) +
           jpeg_planes_bytes(&bands);
}

LargeJpeg *large_jpeg_open(Bytes file, const JpegFile *jpeg, Shape shape) {
    LargeJpeg *large = jpeg_is_usual(jpeg) ? calloc(1, bytes_for(jpeg, shape)) : NULL;
    Bytes coded = large ? jpeg_read_tables(file, jpeg, &large->tables) : (Bytes){0};
    if (!coded.size) {
        free(large);
        return NULL;
    }
    large->bands = ring_for(jpeg, shape);
    large->known.layout = large->bands.layout;
    large->known.tables = &large->tables;
    large->known.points[large->known.count++].rest = coded;
    uint8_t *memory = (uint8_t *)(large + 1);
    large->decoders = (JpegBandDecoder *)(memory + -(uintptr_t)memory % CACHE_LINE);
    large->scratch = (uint8_t *)(large->decoders + MAX_WORKERS);
    jpeg_place_planes(&large->bands,
                      large->scratch + MAX_WORKERS * jpeg_scratch_bytes(&large->bands));
    return large;
}

// All threads share a Round. Each works in a slot, with its own decoder and scratch memory, and
// takes tasks until none is left.
typedef struct {
    LargeJpeg *large;
    size_t first, end; // MCUs when decoding, and rows when converting
    atomic_size_t next_task;
    const Image *strip;
    size_t top;
} Round;

// Returns a task's first MCU, which starts the first batch at or after the task's checkpoint.
static size_t task_start(const Round *round, size_t task) {
    const JpegCheckpoints *known = &round->large->known;
    if (task >= known->count)
        return round->end;
    size_t mcu = known->points[task].mcu, across = known->layout.mcus_across;
    mcu = mcu - mcu % across + min_size(round_up(mcu % across, JPEG_BATCH_MCUS), across);
    return min_size(max_size(mcu, round->first), round->end);
}

static void decode_tasks(void *context, size_t slot, size_t worker) {
    (void)worker;
    Round *round = context;
    LargeJpeg *large = round->large;
    JpegBandDecoder *decoder = &large->decoders[slot];
    for (size_t task; !large->has_declined && (task = round->next_task++) < large->known.count;) {
        size_t start = task_start(round, task), end = task_start(round, task + 1);
        if (start == end)
            continue;
        JpegCheckpoint point = large->known.points[task];
        if (!decoder->bands)
            jpeg_open_decoder(decoder, large->bands.layout, &large->bands, &large->tables);
        bool is_there = jpeg_advance_checkpoint(&large->known, &point, start);
        if (is_there)
            jpeg_seek(decoder, point);
        if (!is_there || !jpeg_decode_mcus(decoder, end))
            large->has_declined = true;
        else if (end == jpeg_mcu_count(large->bands.layout))
            large->trailing_bytes = decoder->rest.size;
    }
}

// Decodes one band fewer than the ring holds, so that the last band of the previous round stays in
// it.
static void decode_round(LargeJpeg *large, Executor *host) {
    JpegLayout layout = large->bands.layout;
    Round round = {.large = large, .first = large->bands_done * layout.mcus_across};
    large->bands_done = min_size(large->bands_done + large->bands.kept - 1, layout.mcus_down);
    round.end = large->bands_done * layout.mcus_across;
    jpeg_find_checkpoints(&large->known, host, round.first, round.end);
    exec_for_each(host, exec_workers(host, MAX_WORKERS), decode_tasks, &round);
}

static void mix_rows(void *context, size_t slot, size_t worker) {
    (void)worker;
    enum {
        ROWS_PER_TASK = 4
    };
    Round *round = context;
    const JpegBands *bands = &round->large->bands;
    uint8_t *scratch = round->large->scratch + slot * jpeg_scratch_bytes(bands);
    for (size_t y; (y = round->first + ROWS_PER_TASK * round->next_task++) < round->end;)
        for (size_t end = min_size(y + ROWS_PER_TASK, round->end); y < end; y++)
            jpeg_write_row(bands, y, scratch, image_row(round->strip, y - round->top));
}

bool large_jpeg_read(LargeJpeg *large, Executor *host, size_t top, const Image *strip) {
    if (top > jpeg_rows_given_by(&large->bands, large->bands_done))
        large->bands_done = (top - 1) / ((size_t)large->bands.layout.luma_down * JPEG_BLOCK_SIDE);
    for (size_t y = top, end = top + strip->shape.height; y < end;) {
        if (y >= jpeg_rows_given_by(&large->bands, large->bands_done))
            decode_round(large, host);
        if (large->has_declined)
            return false;
        Round round = {.large = large,
                       .first = y,
                       .end = min_size(end, jpeg_rows_given_by(&large->bands, large->bands_done)),
                       .strip = strip,
                       .top = top};
        exec_for_each(host, exec_workers(host, MAX_WORKERS), mix_rows, &round);
        y = round.end;
    }
    return true;
}

size_t large_jpeg_trailing_bytes(const LargeJpeg *large) {
    return large->trailing_bytes;
}

JpegCheckpoints *large_jpeg_checkpoints(LargeJpeg *large) {
    return &large->known;
}
