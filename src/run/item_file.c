#include "run/item_file.h"

#include "flow/thumbnail.h"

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

bool item_file_open(ItemFile *file, const Flow *flow, ReadOptions options, size_t max_read_bytes,
                    InputName name, StageClock *clock, Report *report) {
    file->piece = (Piece){.leader = file->leader};
    options.page += file->input.page;
    options.page_index = file->input.page_index;
    return open_input(&file->input, file->origin, &options, max_read_bytes, &file->buffer,
                      &file->sidecars, &file->piece.source, report) &&
           (!flow->slides.maps_tissue || map_tissue(&file->piece.source, &file->buffer, flow,
                                                    &file->piece.slide.tissue, report)) &&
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

static size_t close_arena(Allocator *allocator, Report *report) {
    allocator_unwind(allocator, 0);
    allocator_close(allocator, report);
    return allocator->peak;
}

size_t item_file_close_arenas(ItemFile *file) {
    Report *report = file->piece.whole.report;
    return close_arena(&file->device, report) + close_arena(&file->host, report);
}
