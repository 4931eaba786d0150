#include "flow/tile_decoder.h"

#include <stdatomic.h>

#include "codec/source.h"

enum {
    TABLE_BYTES = 64 << 10,
    VECTOR_PIXELS = 16, // the GPU writes so many at once
    MOST_DECLINES_IN_A_ROW = 3,
};

// A slot holds a tile that is compressed to a half. Any other is declined, for lack of room.
TileDecoder tile_decoder_open(Executor *exec, Shape image, StripPlan plan) {
    TileDecoder decoder = {exec, .tile = resized(image, plan.tile_width, plan.rows)};
    size_t bytes = round_up(packed_bytes(decoder.tile), 2 * (size_t)MAX_ALIGNMENT),
           host_bytes = TABLE_BYTES + bytes / 2;
    if (exec->backend != BACKEND_GPU || !plan.tile_width || plan.tile_width % VECTOR_PIXELS)
        return decoder;
    size_t tiles = divide_up(image.width, plan.tile_width) * divide_up(image.height, plan.rows);
    size_t count =
        min_size(min_size(tiles, MOST_TILES_A_LAUNCH), MOST_PINNED_SLOT_BYTES / host_bytes);
    if (count)
        decoder.slots = slots_open(exec, count, host_bytes, 2 * host_bytes + 5 * bytes);
    decoder.heap_bytes = count * sizeof(Slot);
    return decoder;
}

typedef struct {
    TileDecoder *decoder;
    StripReader *reader;
    const Image *strip;
    size_t top, first_tile;
    atomic_bool is_declined;
} TileWave;

static void start_tile(void *context, size_t index, size_t worker) {
    TileWave *wave = context;
    Slot *slot = &wave->decoder->slots.items[index];
    Shape tile = wave->decoder->tile, strip = wave->strip->shape;
    size_t across = divide_up(strip.width, tile.width), number = wave->first_tile + index;
    size_t x = number % across * tile.width, y = number / across * tile.height;
    Bytes file = wave->reader->tile_file(wave->reader, worker, x, wave->top + y);
    ReadOptions options = {.max_pixels = tile.width * tile.height, .ignore_orientation = true};
    Source source;
    if (!file.size || !source_open(&source, file, &options, &slot->report) ||
        !same_shape(source.shape, tile) || !source_decodes_on_gpu(&source)) {
        wave->is_declined = true;
        return;
    }
    Image window = image_window(wave->strip, x, y, min_size(tile.width, strip.width - x),
                                min_size(tile.height, strip.height - y));
    bool is_inside = same_shape(window.shape, tile);
    Image whole = is_inside ? window : exec_alloc_image(&slot->exec, tile);
    source_decode(&slot->exec, &source, &whole);
    whole.shape = window.shape;
    if (!is_inside)
        exec_copy_image(&slot->exec, &window, &whole);
    if (failed(&slot->report))
        wave->is_declined = true;
}

static bool read_wave(TileWave *wave, size_t count) {
    TileDecoder *decoder = wave->decoder;
    exec_for_each(decoder->exec->host, count, start_tile, wave);
    if (!wave->is_declined && exec_is_live(decoder->exec))
        slots_run_on_gpu(decoder->slots, count, decoder->exec);
    for (Slot *slot = decoder->slots.items; slot < decoder->slots.items + count; slot++) {
        if (!wave->is_declined && exec_is_live(decoder->exec))
            exec_run_last_steps(&slot->exec);
        if (failed(&slot->report))
            wave->is_declined = true;
        slot_empty(slot);
        slot->report.failure = FAILURE_NONE;
    }
    return !wave->is_declined && exec_is_live(decoder->exec);
}

bool tile_decoder_read(TileDecoder *decoder, StripReader *reader, size_t top, const Image *strip) {
    if (!decoder->slots.count || decoder->declines_in_a_row == MOST_DECLINES_IN_A_ROW ||
        strip->pitch % VECTOR_PIXELS)
        return false;
    size_t count = divide_up(strip->shape.width, decoder->tile.width) *
                   divide_up(strip->shape.height, decoder->tile.height);
    TileWave wave = {decoder, reader, strip, .top = top};
    while (wave.first_tile < count &&
           read_wave(&wave, min_size(count - wave.first_tile, decoder->slots.count)))
        wave.first_tile += decoder->slots.count;
    decoder->declines_in_a_row = wave.is_declined ? decoder->declines_in_a_row + 1 : 0;
    return !wave.is_declined;
}

void tile_decoder_close(TileDecoder *decoder) {
    slots_close(decoder->slots);
}
