#include "flow/tile_decoder.h"

#include "gpu/runtime.h"

enum {
    TABLE_BYTES = 64 << 10,
    VECTOR_PIXELS = 16, // The GPU writes this many at once.
    MARGIN_ROWS = 32,   // These are decoded along with a strip.
    MAX_DECLINES_IN_A_ROW = 3,
};

// A slot has room for a JPEG tile that is compressed to a half. A larger one is declined.
void tile_decoder_open(TileDecoder *decoder, Executor *exec, StripPlan plan, const Regions *regions,
                       const Image *staged) {
    Shape strip = staged->shape;
    Shape tile = plan.gpu_reads_strips ? strip : resized(strip, plan.cell_width, plan.rows);
    *decoder = (TileDecoder){.exec = exec, .tile = tile};
    if (exec->host && plan.gpu_reads_cells && plan.has_jpeg2000_cells && jpeg2000_gpu_takes(tile)) {
        read_ahead_open(&decoder->ahead, exec, plan, regions, staged);
        decoder->heap_bytes = decoder->ahead.heap_bytes;
    }
    if (!exec->host || plan.has_jpeg2000_cells ||
        !(plan.gpu_reads_strips || (plan.gpu_reads_cells && tile.width % VECTOR_PIXELS == 0)))
        return;
    size_t margins = plan.gpu_reads_strips ? MARGIN_ROWS * natural_pitch(tile) : 0;
    size_t bytes = round_up(packed_bytes(tile) + margins, 2 * (size_t)MAX_ALIGNMENT),
           host_bytes = TABLE_BYTES + (plan.has_lossless_cells ? bytes : bytes / 2),
           device_bytes = (plan.has_lossless_cells ? 4 : 2) * host_bytes + 5 * bytes;
    size_t tiles = divide_up(strip.width, tile.width) * divide_up(strip.height, tile.height);
    size_t count = min_size(min_size(tiles, MAX_SLOTS), MAX_PINNED_SLOT_BYTES / host_bytes);
    if (count)
        decoder->slots =
            slots_open(exec, slot_memory(exec, count * host_bytes, count * device_bytes), count,
                       host_bytes, device_bytes);
    if (decoder->slots.count == 1)
        decoder->slots.items->host.threads = exec->host->threads;
    decoder->heap_bytes = slots_heap_bytes(count);
}

// Threads that work at the same time take tiles that lie far apart in the file. Their page faults
// would otherwise wait for the same lock.
static void stage_tile(void *context, size_t turn, size_t worker) {
    TileDecoder *decoder = context;
    StripReader *reader = decoder->reader;
    size_t threads = exec_workers(decoder->exec->host, decoder->staged_tiles);
    size_t index = turn % threads * divide_up(decoder->staged_tiles, threads) + turn / threads;
    if (index >= decoder->staged_tiles)
        return;
    Slot *slot = &decoder->slots.items[index];
    Shape tile = decoder->tile, strip = decoder->strip.shape;
    size_t across = divide_up(strip.width, tile.width), number = decoder->first_tile + index;
    size_t x = number % across * tile.width, y = number / across * tile.height;
    if (reader->is_wanted && !reader->is_wanted[number])
        return;
    Image window = image_window(&decoder->strip, x, y, min_size(tile.width, strip.width - x),
                                min_size(tile.height, strip.height - y));
    if (!reader->read_on_gpu(reader, &slot->exec, worker, reader->left + x, decoder->top + y,
                             &window) ||
        failed(&slot->report))
        decoder->is_declined = true;
}

// Stages as many of the strip's next tiles as there are slots. Returns false if none is left.
static bool stage_tiles(TileDecoder *decoder) {
    Shape strip = decoder->strip.shape, tile = decoder->tile;
    size_t count = divide_up(strip.width, tile.width) * divide_up(strip.height, tile.height);
    decoder->staged_tiles = min_size(count - decoder->first_tile, decoder->slots.count);
    if (!decoder->staged_tiles)
        return false;
    Executor *host = decoder->exec->host;
    exec_for_each(host, round_up(decoder->staged_tiles, exec_workers(host, decoder->staged_tiles)),
                  stage_tile, decoder);
    return true;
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
    if (decoder->ahead.exec) {
        read_ahead_stage(&decoder->ahead, reader, top, strip);
        return true;
    }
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
    if (decoder->ahead.exec)
        read_ahead_begin(&decoder->ahead);
    else if (is_going_well(decoder))
        gpu_begin_batch(exec->stream, decoder->slots.executors, decoder->staged_tiles,
                        exec->report);
}

bool tile_decoder_end(TileDecoder *decoder) {
    Executor *exec = decoder->exec;
    if (decoder->ahead.exec) {
        read_ahead_end(&decoder->ahead);
        return true;
    }
    for (;;) {
        if (is_going_well(decoder))
            gpu_end_batch(exec->stream, decoder->slots.executors, decoder->staged_tiles,
                          exec->report);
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
    read_ahead_close(&decoder->ahead);
    slots_close(decoder->slots);
}
