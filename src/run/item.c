#include "run/item.h"

#include "run/reading.h"

static const Input *input_of(const Item *item) {
    return &item->run->inputs.items[item->index];
}

bool item_open(Item *item, Run *run, size_t index) {
    Outcome *outcome = &item->outcome;
    const Input *input = &run->inputs.items[index];
    item->run = run;
    item->index = index;
    *outcome = (Outcome){.input = input->path, .clock.stage_began_ms = monotonic_ms()};
    item->piece = (Piece){.flow = &run->flow, .report = &outcome->report, .clock = &outcome->clock};
    item->files = file_sink_open(run, input, &item->piece.source, outcome);
    if (peek_at_input(run, input, &item->file, &item->piece.source, &outcome->report))
        piece_open(&item->piece, (InputName){input->path, input_relative_path(input)});
    end_stage(&outcome->clock, STAGE_READ);
    return !failed(&outcome->report);
}

bool item_plan(Item *item, bool on_gpu) {
    Outcome *outcome = &item->outcome;
    Report *report = &outcome->report;
    Sink *sink = &item->files.sink;
    report->failure = FAILURE_NONE;
    report->names_its_file = false;
    outcome->on_gpu = on_gpu;

    item->needs = piece_count(&item->piece, on_gpu);
    outcome->peak_bytes =
        max_size(item->needs.host_arena + item->needs.host_besides, item->needs.device_arena);
    bool has_work = !failed(report) &&
                    sink->plan(sink, &item->piece.task, item->piece.format, report) &&
                    !item->run->job->dry_run;
    end_stage(&outcome->clock, STAGE_RESERVE);
    return has_work;
}

// An arena is exactly as large as was counted, so an operation that takes more fails.
static void open_arena(Allocator *allocator, const MemorySpace *space, void *memory, size_t bytes,
                       Report *report) {
    if (memory)
        allocator_open_over(allocator, space, memory, bytes, MAX_ALIGNMENT, report);
    else
        allocator_open(allocator, ALLOCATOR_NATIVE, space, 0, MAX_ALIGNMENT, report);
}

Arenas item_open_arenas(Item *item, Room room) {
    const Needs *needs = &item->needs;
    open_arena(&item->host, host_space(needs), room.host, needs->host_arena, &item->outcome.report);
    open_arena(&item->device, &device_memory, room.device, needs->device_arena,
               &item->outcome.report);
    return (Arenas){&item->host, needs->on_gpu ? &item->device : NULL, room.stream, room.commands};
}

void item_start(Item *item, Room room) {
    Outcome *outcome = &item->outcome;
    Arenas arenas = item_open_arenas(item, room);
    end_stage(&outcome->clock, STAGE_RESERVE);
    bool is_read =
        read_all_of_input(input_of(item), &item->file, &item->piece.source, &outcome->report);
    end_stage(&outcome->clock, STAGE_READ);
    commands_clear(&item->commands);
    if (is_read)
        piece_start(&item->piece, arenas);
}

// Taking less than was counted harms no user, so only tests mind it.
static void check_count(Item *item) {
#ifdef __SANITIZE_ADDRESS__
    if (item->host.peak != item->needs.host_arena || item->device.peak != item->needs.device_arena)
        fail(&item->outcome.report, "the counted peak is not the real one");
#else
    (void)item;
#endif
}

static void close_arena(Allocator *allocator, Report *report) {
    allocator_unwind(allocator, 0);
    allocator_close(allocator, report);
}

void item_close_arenas(Item *item) {
    close_arena(&item->device, &item->outcome.report);
    close_arena(&item->host, &item->outcome.report);
}

void item_finish(Item *item) {
    piece_finish(&item->piece, &item->files.sink);
    check_count(item);
    item_close_arenas(item);
}

void item_close(Item *item) {
    const Observer *observer = item->run->observer;
    item->outcome.places = item->piece.task.places;
    observer->finish(observer->context, item->index, &item->outcome);
    file_sink_close(&item->files);
    piece_close(&item->piece);
}

void item_release(Item *item) {
    file_release(&item->file);
    commands_release(&item->commands);
}
