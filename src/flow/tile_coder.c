#include "flow/tile_coder.h"

#include <stdatomic.h>

#include "codec/encode.h"
#include "codec/tiff/chunk.h"
#include "gpu/runtime.h"
#include "kernels/fill.h"
#include "ops/background.h"

enum {
    // A narrower tile may take more than the widest: formats of plain rows pack short ones first.
    SPARE_BYTES_A_ROW = 2048,
};

struct CodedTile {
    Slot *slot;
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
    return style->format ? encodes_on_gpu(style->format, options, shape)
                         : options->tiff_compression == TIFF_JPEG;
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

static void start_tile(const TileStyle *style, CodedTile *tile, Image pixels,
                       bool may_use_gpu_encoder) {
    Executor *exec = &tile->slot->exec;
    pixels = padded(style, exec, pixels);
    if (needs_flattening(style->flow->background, style->format, pixels.shape))
        pixels = flatten_image(exec, &pixels, style->flow->background);
    if (exec->backend == BACKEND_GPU && may_use_gpu_encoder && gpu_encodes(style, pixels.shape))
        encode(style, exec, &pixels, &tile->file);
    else
        tile->on_host = exec_download_image(exec, &pixels);
}

// Returns what encoding takes from the heap, while counting.
static size_t finish_tile(const TileStyle *style, CodedTile *tile, TileAddress address) {
    Slot *slot = tile->slot;
    exec_run_last_steps(&slot->exec);
    if (tile->on_host.shape.width && !failed(&slot->report))
        encode(style, &slot->host, &tile->on_host, &tile->file);
    if (exec_is_live(&slot->host))
        style->sink->put(style->sink, address, &tile->file, &slot->report);
    size_t heap_bytes = tile->file.heap_bytes;
    free(tile->file.heap);
    slot_empty(slot);
    *tile = (CodedTile){.slot = slot};
    return heap_bytes;
}

// Sizes a slot for the largest tile, whichever device encodes it.
static Needs count_tile(const TileStyle *style, Executor *exec) {
    Shape shape = style->grid->levels[0];
    size_t side = style->grid->tiling->tile + 2 * style->grid->tiling->overlap, heap_bytes = 0;
    shape = resized(shape, min_size(shape.width, side), min_size(shape.height, side));
    Slot slot = {0};
    allocator_open(&slot.host_arena, ALLOCATOR_COUNTING, exec_host(exec)->allocator->space, 0,
                   MAX_ALIGNMENT, &slot.report);
    allocator_open(&slot.device_arena, ALLOCATOR_COUNTING, &device_memory, 0, MAX_ALIGNMENT,
                   &slot.report);
    slot_open_executors(&slot, exec);
    for (int by_gpu = 0; by_gpu < 2; by_gpu++) {
        CodedTile tile = {.slot = &slot};
        // A window's pitch is not the natural one.
        start_tile(style, &tile,
                   (Image){shape, NULL, natural_pitch(shape) + 1, exec->allocator->space->kind},
                   by_gpu);
        heap_bytes = max_size(heap_bytes, finish_tile(style, &tile, (TileAddress){0}));
    }
    report_merge(exec->report, &slot.report, NULL);
    size_t spare = style->format && !style->format->encodes_on_gpu ? side * SPARE_BYTES_A_ROW : 0;
    return (Needs){.host_arena = round_up(slot.host_arena.peak + spare, MAX_ALIGNMENT),
                   .device_arena = round_up(slot.device_arena.peak, MAX_ALIGNMENT),
                   .host_besides = heap_bytes};
}

TileCoder tile_coder_open(Executor *exec, const TileStyle *style) {
    Needs tile = count_tile(style, exec);
    size_t workers = exec_workers(exec_host(exec), style->grid->tile_count);
    size_t fitting = min_size(MOST_PINNED_SLOT_BYTES / max_size(tile.host_arena, 1),
                              min_size(MOST_TILES_A_LAUNCH, style->grid->tile_count));
    size_t count = exec->backend == BACKEND_GPU ? max_size(workers, fitting) : workers;
    TileCoder coder = {style, exec, slots_open(exec, count, tile.host_arena, tile.device_arena),
                       .heap_bytes = workers * tile.host_besides +
                                     count * (sizeof(Slot) + sizeof(CodedTile))};
    coder.coded = coder.slots.count ? array_of_zeros(count, sizeof(CodedTile), exec->report) : NULL;
    for (size_t i = 0; coder.coded && i < count; i++)
        coder.coded[i].slot = &coder.slots.items[i];
    return coder;
}

typedef struct {
    TileCoder *coder;
    const Tile *tiles;
    atomic_bool has_failed;
} Wave;

static void write_on_cpu(void *context, size_t index, size_t worker) {
    Wave *wave = context;
    CodedTile *tile = &wave->coder->coded[worker];
    if (wave->has_failed)
        return;
    start_tile(wave->coder->style, tile, wave->tiles[index].pixels, false);
    finish_tile(wave->coder->style, tile, wave->tiles[index].address);
    if (failed(&tile->slot->report))
        wave->has_failed = true;
}

static void finish_from_gpu(void *context, size_t index, size_t worker) {
    (void)worker;
    Wave *wave = context;
    finish_tile(wave->coder->style, &wave->coder->coded[index], wave->tiles[index].address);
}

// Tiles that the GPU's encoder declines go round once more, to come down as pixels.
static void write_on_gpu(TileCoder *coder, const Tile *given, size_t count) {
    Executor *exec = coder->exec;
    Tile tiles[MOST_TILES_A_LAUNCH];
    memcpy(tiles, given, count * sizeof *tiles);
    for (bool is_first = true; count && exec_is_live(exec); is_first = false) {
        for (size_t i = 0; i < count; i++)
            start_tile(coder->style, &coder->coded[i], tiles[i].pixels, is_first);
        slots_run_on_gpu(coder->slots, count, exec);
        exec_for_each(exec->host, count, finish_from_gpu, &(Wave){coder, tiles, false});
        size_t declined = 0;
        for (size_t i = 0; i < count; i++) {
            Report *report = &coder->slots.items[i].report;
            if (report->failure == FAILURE_DECLINED && is_first) {
                report->failure = FAILURE_NONE;
                tiles[declined++] = tiles[i];
            }
            if (failed(report))
                report_merge(exec->report, report, NULL);
        }
        count = declined;
    }
}

void tile_coder_write(TileCoder *coder, const Tile *tiles, size_t count) {
    Executor *exec = coder->exec;
    size_t at_once = min_size(coder->slots.count, MOST_TILES_A_LAUNCH);
    if (exec->backend != BACKEND_GPU)
        exec_for_each(exec, count, write_on_cpu, &(Wave){coder, tiles, false});
    for (size_t done = 0; exec->backend == BACKEND_GPU && done < count && exec_is_live(exec);
         done += at_once)
        write_on_gpu(coder, tiles + done, min_size(count - done, at_once));
    for (size_t i = 0; i < coder->slots.count; i++)
        report_merge(exec->report, &coder->slots.items[i].report, NULL);
}

void tile_coder_close(TileCoder *coder) {
    for (size_t i = 0; coder->coded && i < coder->slots.count; i++)
        free(coder->coded[i].file.heap);
    free(coder->coded);
    slots_close(coder->slots);
}
