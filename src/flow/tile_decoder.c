#include "flow/tile_decoder.h"

#include "gpu/runtime.h"

enum {
    TABLE_BYTES = 64 << 10,
    VECTOR_PIXELS = 16, // the GPU writes so many at once
    MARGIN_ROWS = 32,   // that are decoded along with a strip
    MAX_DECLINES_IN_A_ROW = 3,
};

// A slot holds a JPEG tile that is compressed to a half. Any other is declined, for lack of room.
void tile_decoder_open(TileDecoder *decoder, Executor *exec, Shape image, StripPlan plan,
                       size_t strip_rows) {
    Shape tile = plan.gpu_reads_strips ? resized(image, image.width, strip_rows)
                                       : resized(image, plan.tile_width, plan.rows);
    *decoder = (TileDecoder){.exec = exec, .tile = tile};
    if (exec->backend != BACKEND_GPU || !tile.width || plan.tile_width % VECTOR_PIXELS)
        return;
    size_t margins = plan.gpu_reads_strips ? MARGIN_ROWS * natural_pitch(tile) : 0;
    size_t bytes = round_up(packed_bytes(tile) + margins, 2 * (size_t)MAX_ALIGNMENT),
           host_bytes = TABLE_BYTES + (plan.has_lossless_tiles ? bytes : bytes / 2);
    size_t tiles = divide_up(image.width, tile.width) * divide_up(strip_rows, tile.height);
    size_t count =
        min_size(min_size(tiles, MAX_TILES_PER_LAUNCH), MAX_PINNED_SLOT_BYTES / host_bytes);
    if (count)
        decoder->slots = slots_open(exec, count, host_bytes,
                                    (plan.has_lossless_tiles ? 4 : 2) * host_bytes + 5 * bytes);
    if (decoder->slots.count == 1)
        decoder->slots.items->host.threads = exec->host->threads;
    decoder->heap_bytes = slots_heap_bytes(count);
}

static void stage_tile(void *context, size_t index, size_t worker) {
    TileDecoder *decoder = context;
    Slot *slot = &decoder->slots.items[index];
    Shape tile = decoder->tile, strip = decoder->strip.shape;
    size_t across = divide_up(strip.width, tile.width), number = decoder->first_tile + index;
    size_t x = number % across * tile.width, y = number / across * tile.height;
    Image window = image_window(&decoder->strip, x, y, min_size(tile.width, strip.width - x),
                                min_size(tile.height, strip.height - y));
    if (!decoder->reader->read_on_gpu(decoder->reader, &slot->exec, worker, x, decoder->top + y,
                                      &window) ||
        failed(&slot->report))
        decoder->is_declined = true;
}

// As many of the strip's next tiles as there are slots. False if none is left.
static bool stage_tiles(TileDecoder *decoder) {
    Shape strip = decoder->strip.shape, tile = decoder->tile;
    size_t count = divide_up(strip.width, tile.width) * divide_up(strip.height, tile.height);
    decoder->staged_tiles = min_size(count - decoder->first_tile, decoder->slots.count);
    exec_for_each(decoder->exec->host, decoder->staged_tiles, stage_tile, decoder);
    return decoder->staged_tiles > 0;
}

static bool is_going_well(const TileDecoder *decoder) {
    return !decoder->is_declined && exec_is_live(decoder->exec);
}

static void empty_slots(TileDecoder *decoder) {
    for (Slot *slot = decoder->slots.items; slot < decoder->slots.items + decoder->staged_tiles;
         slot++) {
        if (is_going_well(decoder))
            exec_run_last_steps(&slot->exec);
        if (failed(&slot->report))
            decoder->is_declined = true;
        slot_empty(slot);
        slot->report.failure = FAILURE_NONE;
    }
    decoder->first_tile += decoder->staged_tiles;
    decoder->declines_in_a_row += decoder->is_declined;
}

bool tile_decoder_stage(TileDecoder *decoder, StripReader *reader, size_t top, const Image *strip) {
    if (!decoder->slots.count || decoder->declines_in_a_row == MAX_DECLINES_IN_A_ROW ||
        strip->pitch % VECTOR_PIXELS)
        return false;
    decoder->reader = reader;
    decoder->strip = *strip;
    decoder->top = top;
    decoder->first_tile = 0;
    decoder->is_declined = false;
    stage_tiles(decoder);
    if (decoder->is_declined)
        empty_slots(decoder);
    return !decoder->is_declined;
}

void tile_decoder_begin(TileDecoder *decoder) {
    Executor *exec = decoder->exec;
    if (is_going_well(decoder))
        gpu_begin_batch(exec->stream, decoder->slots.pieces, decoder->staged_tiles, exec->report);
}

bool tile_decoder_end(TileDecoder *decoder) {
    Executor *exec = decoder->exec;
    for (;;) {
        if (is_going_well(decoder))
            gpu_end_batch(exec->stream, decoder->slots.pieces, decoder->staged_tiles, exec->report);
        empty_slots(decoder);
        if (!is_going_well(decoder))
            return false;
        if (!stage_tiles(decoder))
            break;
        tile_decoder_begin(decoder);
    }
    decoder->declines_in_a_row = 0;
    return true;
}

void tile_decoder_close(TileDecoder *decoder) {
    slots_close(decoder->slots);
}
