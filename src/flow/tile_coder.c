#include "flow/tile_coder.h"

#include <stdatomic.h>

#include "codec/encode.h"
#include "codec/tiff/chunk.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "kernels/fill.h"
#include "ops/background.h"

enum {
    MOST_TILES_A_LAUNCH = 256,
    MOST_PINNED_BYTES = 64 << 20,
    // A narrower tile may take more than the widest: formats of plain rows pack short ones first.
    SPARE_BYTES_A_ROW = 2048,
};

struct TileSlot {
    Report report;
    Allocator host_arena, device_arena;
    Executor host, exec;
    CommandList commands;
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

static void start_tile(const TileStyle *style, TileSlot *slot, Image pixels,
                       bool may_use_gpu_encoder) {
    Executor *exec = &slot->exec;
    pixels = padded(style, exec, pixels);
    if (needs_flattening(style->flow->background, style->format, pixels.shape))
        pixels = flatten_image(exec, &pixels, style->flow->background);
    slot->on_host = (Image){.data = NULL};
    if (exec->backend == BACKEND_GPU && may_use_gpu_encoder && gpu_encodes(style, pixels.shape))
        encode(style, exec, &pixels, &slot->file);
    else
        slot->on_host = exec_download_image(exec, &pixels);
}

static void empty_slot(TileSlot *slot) {
    free(slot->file.heap);
    slot->file = (EncodedFile){0};
    commands_clear(&slot->commands);
    allocator_unwind(&slot->host_arena, 0);
    allocator_unwind(&slot->device_arena, 0);
}

static void finish_tile(const TileStyle *style, TileSlot *slot, TileAddress address) {
    exec_run_last_steps(&slot->exec);
    if (slot->on_host.shape.width && !failed(&slot->report))
        encode(style, &slot->host, &slot->on_host, &slot->file);
    if (exec_is_live(&slot->host))
        style->sink->put(style->sink, address, &slot->file, &slot->report);
}

static void open_executors(const TileCoder *coder, TileSlot *slot) {
    const Executor *outer = coder->exec;
    slot->host =
        cpu_executor(coder->style->flow->cpu_backend, &slot->host_arena, NULL, &slot->report);
    slot->exec = outer->backend == BACKEND_GPU
                     ? gpu_executor(&slot->device_arena, outer->stream, &slot->host)
                     : slot->host;
    slot->exec.commands = outer->backend == BACKEND_GPU ? &slot->commands : NULL;
}

// Sizes a slot for the largest tile, whichever device encodes it.
static void count_tile(TileCoder *coder) {
    const TileStyle *style = coder->style;
    Shape shape = style->grid->levels[0];
    size_t side = style->grid->tiling->tile + 2 * style->grid->tiling->overlap;
    shape = resized(shape, min_size(shape.width, side), min_size(shape.height, side));
    TileSlot slot = {0};
    allocator_open(&slot.host_arena, ALLOCATOR_COUNTING, exec_host(coder->exec)->allocator->space,
                   0, MAX_ALIGNMENT, &slot.report);
    allocator_open(&slot.device_arena, ALLOCATOR_COUNTING, &device_memory, 0, MAX_ALIGNMENT,
                   &slot.report);
    open_executors(coder, &slot);
    for (int by_gpu = 0; by_gpu < 2; by_gpu++) {
        // A window's pitch is not the natural one.
        start_tile(
            style, &slot,
            (Image){shape, NULL, natural_pitch(shape) + 1, coder->exec->allocator->space->kind},
            by_gpu);
        finish_tile(style, &slot, (TileAddress){0});
        coder->heap_bytes = max_size(coder->heap_bytes, slot.file.heap_bytes);
        empty_slot(&slot);
    }
    bool has_plain_rows = style->format && !style->format->encodes_on_gpu;
    coder->host_bytes = round_up(
        slot.host_arena.peak + (has_plain_rows ? side * SPARE_BYTES_A_ROW : 0), MAX_ALIGNMENT);
    coder->device_bytes = round_up(slot.device_arena.peak, MAX_ALIGNMENT);
    report_merge(coder->exec->report, &slot.report, NULL);
}

TileCoder tile_coder_open(Executor *exec, const TileStyle *style) {
    TileCoder coder = {style, exec, .slots = NULL};
    Executor *host = exec_host(exec);
    count_tile(&coder);
    size_t workers = exec_workers(host, style->grid->tile_count);
    size_t fitting = min_size(MOST_PINNED_BYTES / max_size(coder.host_bytes, 1),
                              min_size(MOST_TILES_A_LAUNCH, style->grid->tile_count));
    size_t count = exec == host ? workers : max_size(workers, fitting);
    coder.heap_bytes = workers * coder.heap_bytes + count * sizeof(TileSlot);
    coder.host = exec_alloc(host, count * coder.host_bytes);
    coder.device = exec == host ? NULL : exec_alloc(exec, count * coder.device_bytes);
    coder.slots = exec_is_live(exec) ? array_of_zeros(count, sizeof(TileSlot), exec->report) : NULL;
    for (; coder.slots && coder.slot_count < count; coder.slot_count++) {
        size_t i = coder.slot_count;
        TileSlot *slot = &coder.slots[i];
        allocator_open_over(&slot->host_arena, host->allocator->space,
                            coder.host + i * coder.host_bytes, coder.host_bytes, MAX_ALIGNMENT,
                            exec->report);
        if (coder.device)
            allocator_open_over(&slot->device_arena, &device_memory,
                                coder.device + i * coder.device_bytes, coder.device_bytes,
                                MAX_ALIGNMENT, exec->report);
        open_executors(&coder, slot);
    }
    return coder;
}

typedef struct {
    TileCoder *coder;
    const Tile *tiles;
    atomic_bool has_failed;
} Wave;

static void write_on_cpu(void *context, size_t index, size_t worker) {
    Wave *wave = context;
    TileSlot *slot = &wave->coder->slots[worker];
    if (wave->has_failed)
        return;
    start_tile(wave->coder->style, slot, wave->tiles[index].pixels, false);
    finish_tile(wave->coder->style, slot, wave->tiles[index].address);
    empty_slot(slot);
    if (failed(&slot->report))
        wave->has_failed = true;
}

static void finish_from_gpu(void *context, size_t index, size_t worker) {
    (void)worker;
    Wave *wave = context;
    finish_tile(wave->coder->style, &wave->coder->slots[index], wave->tiles[index].address);
    empty_slot(&wave->coder->slots[index]);
}

// Tiles that the GPU's encoder declines go round once more, to come down as pixels.
static void write_on_gpu(TileCoder *coder, const Tile *given, size_t count) {
    Executor *exec = coder->exec, *pieces[MOST_TILES_A_LAUNCH];
    Tile tiles[MOST_TILES_A_LAUNCH];
    memcpy(tiles, given, count * sizeof *tiles);
    for (bool is_first = true; count && exec_is_live(exec); is_first = false) {
        for (size_t i = 0; i < count; i++) {
            start_tile(coder->style, &coder->slots[i], tiles[i].pixels, is_first);
            pieces[i] = &coder->slots[i].exec;
        }
        gpu_run_batch(exec->stream, pieces, count, exec->report);
        exec_for_each(exec->host, count, finish_from_gpu, &(Wave){coder, tiles, false});
        size_t declined = 0;
        for (size_t i = 0; i < count; i++) {
            Report *report = &coder->slots[i].report;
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
    size_t at_once = min_size(coder->slot_count, MOST_TILES_A_LAUNCH);
    if (exec->backend != BACKEND_GPU)
        exec_for_each(exec, count, write_on_cpu, &(Wave){coder, tiles, false});
    for (size_t done = 0; exec->backend == BACKEND_GPU && done < count && exec_is_live(exec);
         done += at_once)
        write_on_gpu(coder, tiles + done, min_size(count - done, at_once));
    for (size_t i = 0; i < coder->slot_count; i++)
        report_merge(exec->report, &coder->slots[i].report, NULL);
}

void tile_coder_close(TileCoder *coder) {
    for (TileSlot *slot = coder->slots; slot < coder->slots + coder->slot_count; slot++) {
        empty_slot(slot);
        commands_release(&slot->commands);
        allocator_close(&slot->host_arena, &slot->report);
        if (coder->device)
            allocator_close(&slot->device_arena, &slot->report);
    }
    free(coder->slots);
}
