#include "run/item_file.h"

#include "flow/thumbnail.h"

enum {
    MAX_KEPT_THUMBNAIL_BYTES = 16 << 20,
};

// Scraped sets hold PNGs and WebPs that are called .jpg, and a loader asks for that field by name.
static const Flow *flow_for(ItemFile *file, const Flow *flow) {
    const Codec *named = file->keeps_field && flow->keeps_format && !flow->format
                             ? codec_for_extension(path_extension(file->input.path))
                             : NULL;
    if (!codec_is_writable(named) || named == file->piece.source.codec)
        return flow;
    file->own_flow = *flow;
    file->own_flow.format = named;
    return &file->own_flow;
}

// An arena is exactly as large as was counted, so an operation that takes more fails.
static void open_arena(Allocator *allocator, const MemorySpace *space, uint8_t **memory,
                       size_t bytes, Report *report) {
    if (!*memory) {
        allocator_open(allocator, ALLOCATOR_NATIVE, space, 0, MAX_ALIGNMENT, report);
        return;
    }
    allocator_open_over(allocator, space, *memory, bytes, MAX_ALIGNMENT, report);
    *memory += bytes;
}

static size_t close_arena(Allocator *allocator, Report *report) {
    allocator_unwind(allocator, 0);
    allocator_close(allocator, report);
    return allocator->peak;
}

// A large thumbnail's memory goes back at once, since the slide's own work may need far less.
static bool map_tissue(ItemFile *file, const Flow *flow, Report *report) {
    Thumbnail thumbnail = {0};
    Workspace *workspace = file->workspace;
    ArenaMemory memory;
    if (thumbnail_open(&thumbnail, &file->piece.source, &file->buffer, flow, report)) {
        Needs needs = thumbnail_count(&thumbnail, budget_limit(workspace->budget).host);
        file->thumbnail_bytes = needs.host_arena + needs.host_heap;
        if (!failed(report) && workspace_fit(workspace, &needs, &memory, report)) {
            open_arena(&file->host, &pageable_memory, &memory.host, needs.host_arena, report);
            thumbnail_map_tissue(&thumbnail, &file->host, &file->piece.slide.tissue);
            close_arena(&file->host, report);
        }
    }
    thumbnail_close(&thumbnail);
    if (file->thumbnail_bytes > MAX_KEPT_THUMBNAIL_BYTES)
        workspace_vacate(workspace);
    return !failed(report);
}

bool item_file_open(ItemFile *file, const Flow *flow, ReadOptions options, size_t max_read_bytes,
                    InputName name, StageClock *clock, Report *report) {
    file->piece = (Piece){.leader = file->leader, .epoch = file->epoch};
    options.page += file->input.page;
    options.page_index = file->input.page_index;
    return open_input(&file->input, file->origin, &options, max_read_bytes, &file->buffer,
                      &file->sidecars, &file->piece.source, report) &&
           (!flow->slides.maps_tissue || map_tissue(file, flow, report)) &&
           piece_open(&file->piece, flow_for(file, flow), name, &file->buffer, clock, report);
}

void item_file_close(ItemFile *file) {
    piece_close(&file->piece);
    sidecars_close(file->sidecars);
    file->sidecars = NULL;
}

void item_file_release(ItemFile *file) {
    file_release(&file->buffer);
    commands_release(&file->commands);
}

void item_file_start(ItemFile *file, ArenaMemory *memory, Sink *sink) {
    const Needs *needs = &file->needs;
    Piece *piece = &file->piece;
    Report *report = piece->whole.report;
    open_arena(&file->host, host_space(needs), &memory->host, needs->host_arena, report);
    open_arena(&file->device, &device_memory, &memory->device, needs->device_arena, report);
    commands_clear(&file->commands);
    end_stage(piece->whole.clock, STAGE_RESERVE);
    if (!piece->is_streamed && !failed(report))
        read_all_of_input(&file->input, &file->buffer, &piece->source, report);
    end_stage(piece->whole.clock, STAGE_READ);
    if (!failed(report))
        piece_start(piece,
                    (Arenas){.host = &file->host,
                             .device = needs->on_gpu ? &file->device : NULL,
                             .stream = memory->stream,
                             .commands = memory->is_in_batch ? &file->commands : NULL},
                    sink);
}

size_t item_file_close_arenas(ItemFile *file) {
    Report *report = file->piece.whole.report;
    return close_arena(&file->device, report) + close_arena(&file->host, report);
}
