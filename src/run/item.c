#include "run/item.h"

#include "codec/source.h"
#include "inputs/reading.h"
#include "outputs/pages/gallery.h"
#include "outputs/sinks/rects_out.h"

enum {
    // A smaller image is done sooner whole, and on the GPU as part of a batch.
    MIN_STREAMED_BYTES = 256 << 20,
};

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
    item->stream.piece = NULL;
    InputName name = {input->path, input_relative_path(input)};
    if (peek_at_input(run, input, &item->file, &item->piece.source, &outcome->report) &&
        piece_open(&item->piece, name) && run->rects_out)
        box_source_open_image(run->job->carried_boxes, name, piece_input(&item->piece).whole,
                              &item->carried, &outcome->report);
    for (size_t i = 0; i < run->flow.step_count && !failed(&outcome->report); i++) {
        const Operation *operation = run->flow.steps[i].command->operation;
        const Findings *findings =
            operation->findings ? operation->findings(item->piece.states[i]) : NULL;
        if (findings && !(outcome->findings && outcome->findings->is_judged))
            outcome->findings = findings;
    }
    outcome->skipped = outcome->findings && outcome->findings->is_passed_over;
    end_stage(&outcome->clock, STAGE_READ);
    return !failed(&outcome->report) && !outcome->skipped;
}

bool item_goes_in_strips(const Item *item) {
    const Job *job = item->run->job;
    const Source *source = &item->piece.source;
    if (job->invocation.tiling.layout != LAYOUT_FILES)
        return true;
    return source_can_stream(source) &&
           (job->strip_rows ||
            source->shape.width * source->shape.height > source->options.max_pixels ||
            packed_bytes(source->shape) >
                min_size(MIN_STREAMED_BYTES, (job->max_memory ? job->max_memory : SIZE_MAX) / 2));
}

static void advance(void *context, double share) {
    Item *item = context;
    file_drop_pages(&item->file);
    item->run->observer->advance(item->run->observer->context, share);
}

StripObserver item_strip_observer(Item *item) {
    return (StripObserver){advance, item};
}

// Of a mapped file that is read in strips, only a strip's pages are.
size_t item_held_file_bytes(const Item *item) {
    bool is_partly_held = file_is_mapped(&item->file) && source_can_stream(&item->piece.source);
    return min_size(item->file.bytes.size, is_partly_held ? MIN_HELD_FILE_BYTES : SIZE_MAX);
}

void item_use_all_threads(Item *item) {
    thread_pool_destroy(item->own_flow.threads);
    item->own_flow.threads = NULL;
    item->piece.flow = &item->run->flow;
}

bool item_shed_threads(Item *item) {
    size_t threads = thread_pool_size(item->piece.flow->threads);
    if (threads == 1 || failed(&item->outcome.report) ||
        item->needs.host_arena + item->needs.host_heap <= budget_limit(&item->run->budget).host)
        return false;
    item_use_all_threads(item);
    item->own_flow = item->run->flow;
    item->own_flow.threads = thread_pool_create(threads / 2);
    item->piece.flow = &item->own_flow;
    return item->own_flow.threads || fail_out_of_memory(&item->outcome.report);
}

size_t item_peak_bytes(const Item *item) {
    Footprint footprint = {item->needs.host_arena + item->needs.host_heap,
                           item->needs.device_arena};
    return max_size(budget_host_bytes(&item->run->budget, footprint), footprint.device);
}

// The list of an input's results is made before there is room for it in the budget. A lane may
// make a short one at any time, but a long one has to wait for its turn.
static size_t max_listed_results(Item *item) {
    size_t bytes = budget_limit(&item->run->budget).host;
    return (item->has_long_list_turn ? bytes : bytes / item->run->job->threads / 8) /
           BYTES_PER_RESULT;
}

static void count_whole(Item *item, Workspace *workspace, bool on_gpu) {
    Report *report = &item->outcome.report;
    item->piece.max_results = max_size(max_listed_results(item), FEW_RESULTS);
    item->needs = piece_count(&item->piece, on_gpu);
    if (report->failure == FAILURE_LONG_LIST && !item->has_long_list_turn) {
        workspace_stand_aside(workspace);
        pthread_mutex_lock(&item->run->long_list_turn);
        item->has_long_list_turn = true;
        report->failure = FAILURE_NONE;
        count_whole(item, workspace, on_gpu);
    }
    item->needs.must_be_alone |= item->has_long_list_turn;
}

bool item_plan(Item *item, Workspace *workspace, bool on_gpu) {
    Outcome *outcome = &item->outcome;
    Report *report = &outcome->report;
    Sink *sink = &item->files.sink;
    report->failure = FAILURE_NONE;
    report->names_its_file = false;
    outcome->on_gpu = on_gpu;

    item_use_all_threads(item);
    do {
        count_whole(item, workspace, on_gpu);
        if (!failed(report) && item_goes_in_strips(item)) {
            item->stream =
                (StreamJob){.piece = &item->piece, .observer = item_strip_observer(item)};
            item->needs = streamer_count(&item->stream, on_gpu);
            item->needs.host_heap += item_held_file_bytes(item);
        }
    } while (item_shed_threads(item));
    outcome->peak_bytes = item_peak_bytes(item);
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
    return (Arenas){.host = &item->host,
                    .device = needs->on_gpu ? &item->device : NULL,
                    .stream = room.stream,
                    .commands = room.commands};
}

void item_start(Item *item, Room room) {
    Outcome *outcome = &item->outcome;
    Arenas arenas = item_open_arenas(item, room);
    end_stage(&outcome->clock, STAGE_RESERVE);
    if (item->stream.piece) {
        streamer_run(&item->stream, arenas, &item->files.sink);
        file_check_unchanged(&item->file, &outcome->report);
        return;
    }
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
    Sink *sink = &item->files.sink;
    if (!item->stream.piece) {
        piece_finish(&item->piece, sink);
        check_count(item);
    }
    if (failed(&item->outcome.report))
        sink->abort(sink);
    else
        sink->commit(sink, &item->outcome.report);
    end_stage(&item->outcome.clock, STAGE_WRITE);
    item_close_arenas(item);
}

void item_close(Item *item) {
    const Observer *observer = item->run->observer;
    item->outcome.places = item->piece.task.places;
    if (!failed(&item->outcome.report))
        leftovers_note(&item->run->leftovers, &item->outcome);
    if (item->run->rects_out && !failed(&item->outcome.report))
        rects_out_add(item->run->rects_out, item->index, &item->piece.task, &item->carried,
                      &item->outcome);
    if (item->run->gallery && !failed(&item->outcome.report))
        gallery_add(item->run->gallery, item->index, &item->outcome);
    image_boxes_close(&item->carried);
    observer->finish(observer->context, item->index, &item->outcome);
    file_sink_close(&item->files);
    piece_close(&item->piece);
    if (item->has_long_list_turn)
        pthread_mutex_unlock(&item->run->long_list_turn);
    item->has_long_list_turn = false;
    item_use_all_threads(item);
}

void item_release(Item *item) {
    file_release(&item->file);
    commands_release(&item->commands);
}
