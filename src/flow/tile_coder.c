#include "flow/tile_coder.h"

#include <stdatomic.h>

#include "codec/encode.h"
#include "codec/tiff/chunk.h"
#include "gpu/runtime.h"
#include "kernels/fill.h"
#include "ops/background.h"
#include "ops/iiif_jpeg.h"

enum {
    // A narrower tile may take more than the widest: formats of plain rows pack short ones first.
    SPARE_BYTES_PER_ROW = 2048,
};

struct CodedTile {
    Slot *slot;
    Tile given;
    bool is_delivered;
    Image on_host; // if the CPU is to encode it
    EncodedFile file;
};

static void encode(const TileStyle *style, Executor *exec, const Image *image, EncodedFile *file) {
    if (style->format)
        encode_images(exec, style->format, &style->flow->write, &style->metadata, image, 1, file);
    else
        tiff_encode_chunk(exec, &style->flow->write, image, file);
}

static bool gpu_encodes(const TileStyle *style, Shape shape) {
    const WriteOptions *options = &style->flow->write;
    if (style->is_second_format)
        shape = (Shape){shape.width, shape.height, colour_channels(shape), SAMPLE_U8};
    return style->format ? encodes_on_gpu(style->format, options, shape)
                         : tiff_encodes_chunks_on_gpu(options, shape.type);
}

static Image padded(const TileStyle *style, Executor *exec, Image pixels) {
    size_t side = style->grid->tiling->tile;
    if (!pads_tiles(style->grid->tiling) ||
        (exec_is_live(exec) && pixels.shape.width == side && pixels.shape.height == side))
        return pixels;
    Image whole = exec_alloc_image(exec, resized(pixels.shape, side, side));
    KERNELS(exec, fill)->fill(exec, &whole, &style->padding);
    Image corner = image_window(&whole, 0, 0, pixels.shape.width, pixels.shape.height);
    exec_copy_image(exec, &corner, &pixels);
    return whole;
}

static void start_tile(const TileStyle *style, CodedTile *tile, bool by_gpu_encoder) {
    Executor *exec = &tile->slot->exec;
    Image pixels = padded(style, exec, tile->given.pixels);
    if (style->is_second_format)
        pixels = pixels_for_jpeg(exec, pixels, style->metadata.maxval, style->flow->background);
    if (needs_flattening(style->flow->background, style->format, pixels.shape))
        pixels = flatten_image(exec, &pixels, style->flow->background);
    if (by_gpu_encoder)
        encode(style, exec, &pixels, &tile->file);
    else
        tile->on_host = exec_download_image(exec, &pixels);
}

// Returns what encoding takes from the heap, while counting.
static size_t finish_tile(const TileStyle *style, CodedTile *tile) {
    Slot *slot = tile->slot;
    if (tile->on_host.shape.width && !failed(&slot->report))
        encode(style, &slot->host, &tile->on_host, &tile->file);
    if (exec_is_live(&slot->host) && !tile->is_delivered)
        style->sink->put(style->sink, tile->given.address, style->format, &tile->file,
                         &slot->report);
    size_t heap_bytes = tile->file.heap_bytes + tile->file.passing_bytes;
    free(tile->file.heap);
    slot_empty(slot);
    *tile = (CodedTile){.slot = slot};
    return heap_bytes;
}

static Shape largest_tile(const TileStyle *style) {
    const TileGrid *grid = style->grid;
    if (style->is_whole_level)
        return grid->levels[iiif_max_level(grid)];
    Shape shape = grid->levels[0];
    size_t side = grid->tiling->tile + 2 * grid->tiling->overlap;
    return resized(shape, min_size(shape.width, side), min_size(shape.height, side));
}

static Needs count_tile(const TileStyle *style, Executor *exec, bool by_gpu_encoder) {
    Shape shape = largest_tile(style);
    Slot slot = {0};
    allocator_open(&slot.host_arena, ALLOCATOR_COUNTING, exec_host(exec)->allocator->space, 0,
                   MAX_ALIGNMENT, &slot.report);
    allocator_open(&slot.device_arena, ALLOCATOR_COUNTING, &device_memory, 0, MAX_ALIGNMENT,
                   &slot.report);
    slot_open_executors(&slot, exec);
    // A window's pitch is not the natural one.
    CodedTile tile = {
        .slot = &slot,
        .given.pixels = {shape, NULL, natural_pitch(shape) + 1, exec->allocator->space->kind}};
    start_tile(style, &tile, by_gpu_encoder);
    size_t heap_bytes = finish_tile(style, &tile);
    report_merge(exec->report, &slot.report, NULL);
    size_t spare =
        style->format && !style->format->encodes_on_gpu ? shape.height * SPARE_BYTES_PER_ROW : 0;
    return (Needs){.host_arena = round_up(slot.host_arena.peak + spare, MAX_ALIGNMENT),
                   .device_arena = round_up(slot.device_arena.peak, MAX_ALIGNMENT),
                   .host_heap = heap_bytes};
}

static Wave open_wave(TileCoder *coder, size_t wanted, bool by_gpu_encoder) {
    Executor *exec = coder->exec;
    Needs tile = count_tile(coder->style, exec, by_gpu_encoder);
    size_t workers = exec_workers(exec_host(exec), wanted);
    size_t fitting = min_size(MAX_PINNED_SLOT_BYTES / max_size(tile.host_arena, 1),
                              min_size(MAX_TILES_PER_LAUNCH, wanted));
    size_t count = exec->backend == BACKEND_GPU ? max_size(workers, fitting) : workers;
    coder->heap_bytes +=
        workers * tile.host_heap + slots_heap_bytes(count) + count * sizeof(CodedTile);
    Wave wave = {.slots = slots_open(exec, count, tile.host_arena, tile.device_arena),
                 .gpu_encodes = by_gpu_encoder};
    wave.tiles = wave.slots.count ? array_of_zeros(count, sizeof(CodedTile), exec->report) : NULL;
    for (size_t i = 0; wave.tiles && i < count; i++)
        wave.tiles[i].slot = &wave.slots.items[i];
    return wave;
}

TileCoder tile_coder_open(Executor *exec, const TileStyle *style, size_t max_at_once) {
    TileCoder coder = {.style = style, .exec = exec};
    bool by_gpu_encoder = exec->backend == BACKEND_GPU && gpu_encodes(style, largest_tile(style));
    coder.wave = open_wave(&coder, max_at_once, by_gpu_encoder);
    if (by_gpu_encoder)
        coder.spare = open_wave(&coder, exec_workers(exec->host, max_at_once), false);
    return coder;
}

typedef struct {
    const TileStyle *style;
    Wave *wave;
    const Tile *tiles;
    atomic_bool has_failed;
} Loop;

static void write_on_cpu(void *context, size_t index, size_t worker) {
    Loop *loop = context;
    CodedTile *tile = &loop->wave->tiles[worker];
    if (loop->has_failed)
        return;
    tile->given = loop->tiles[index];
    start_tile(loop->style, tile, false);
    finish_tile(loop->style, tile);
    if (failed(&tile->slot->report))
        loop->has_failed = true;
}

static void finish_from_gpu(void *context, size_t index, size_t worker) {
    (void)worker;
    Loop *loop = context;
    finish_tile(loop->style, &loop->wave->tiles[index]);
}

static void take_reports(const Wave *wave, size_t count, Report *report) {
    for (size_t i = 0; i < count; i++)
        report_merge(report, &wave->slots.items[i].report, NULL);
}

static void add_to_wave(const TileCoder *coder, Wave *wave, Tile tile) {
    wave->tiles[wave->count].given = tile;
    start_tile(coder->style, &wave->tiles[wave->count++], wave->gpu_encodes);
}

static void deliver_wave(const TileCoder *coder, Wave *wave) {
    if (!exec_is_live(coder->exec))
        return;
    exec_for_each(exec_host(coder->exec), wave->count, finish_from_gpu,
                  &(Loop){.style = coder->style, .wave = wave});
    take_reports(wave, wave->count, coder->exec->report);
    wave->count = 0;
}

static void write_spare_wave(TileCoder *coder) {
    Executor *exec = coder->exec;
    if (coder->spare.count && exec_is_live(exec))
        gpu_run_batch(exec->stream, coder->spare.slots.pieces, coder->spare.count, exec->report);
    deliver_wave(coder, &coder->spare);
}

void tile_coder_begin(TileCoder *coder, const Tile *tiles, size_t count) {
    Executor *exec = coder->exec;
    Wave *wave = &coder->wave;
    if (exec->backend != BACKEND_GPU) {
        exec_for_each(exec, count, write_on_cpu,
                      &(Loop){.style = coder->style, .wave = wave, .tiles = tiles});
        take_reports(wave, wave->slots.count, exec->report);
        return;
    }
    for (size_t done = 0; done < count && exec_is_live(exec);) {
        if (done) {
            tile_coder_end(coder);
            tile_coder_deliver(coder);
        }
        while (done < count && wave->count < wave->slots.count && exec_is_live(exec))
            add_to_wave(coder, wave, tiles[done++]);
        if (exec_is_live(exec))
            gpu_begin_batch(exec->stream, wave->slots.pieces, wave->count, exec->report);
    }
}

void tile_coder_end(TileCoder *coder) {
    Executor *exec = coder->exec;
    Wave *wave = &coder->wave;
    if (wave->count)
        gpu_end_batch(exec->stream, wave->slots.pieces, wave->count, exec->report);
    for (size_t i = 0; i < wave->count && exec_is_live(exec); i++) {
        CodedTile *tile = &wave->tiles[i];
        exec_run_last_steps(&tile->slot->exec);
        if (tile->slot->report.failure != FAILURE_DECLINED)
            continue;
        tile->slot->report.failure = FAILURE_NONE;
        tile->is_delivered = true;
        add_to_wave(coder, &coder->spare, tile->given);
        if (coder->spare.count == coder->spare.slots.count)
            write_spare_wave(coder);
    }
    write_spare_wave(coder);
}

void tile_coder_deliver(TileCoder *coder) {
    deliver_wave(coder, &coder->wave);
}

static void close_wave(Wave *wave) {
    for (size_t i = 0; wave->tiles && i < wave->slots.count; i++)
        free(wave->tiles[i].file.heap);
    free(wave->tiles);
    slots_close(wave->slots);
}

void tile_coder_close(TileCoder *coder) {
    close_wave(&coder->spare);
    close_wave(&coder->wave);
}
