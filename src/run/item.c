#include "run/item.h"

#include "codec/encode.h"
#include "codec/source.h"
#include "inputs/reading.h"
#include "outputs/outputs.h"

enum {
    MAX_UNBUDGETED_BYTES = 32 << 20,
    MIN_LISTED_RESULTS = 1024, // Any input may list this many, which a pyramid's sample tiles need.
};

// A lane may take this much for a file, or for a list of results, before it has room in the budget.
static size_t lane_share(Run *run) {
    return budget_limit(&run->budget).host / run->job->request.threads / 8;
}

bool item_open(Item *item, Run *run, size_t index) {
    const Job *job = run->job;
    const Input *input = &run->outputs.inputs.items[index];
    Outcome *outcome = &item->outcome;
    Report *report = &outcome->report;
    Piece *piece = &item->piece;
    item->run = run;
    *piece = (Piece){0};
    *outcome = (Outcome){.index = index,
                         .input = input->path,
                         .piece = piece,
                         .clock.stage_began_ms = monotonic_ms()};
    item->sink = input_sink_open(&run->outputs, outcome);
    bool needs_pixels = !job->declared.inputs.needs_only_headers;
    size_t max_read_bytes = needs_pixels && !job->request.dry_run && !job->request.skip_existing &&
                                    !job->request.takes_all_pages
                                ? min_size(lane_share(run), MAX_UNBUDGETED_BYTES)
                                : 0;
    ReadOptions options = job->request.read;
    options.page += input->page;
    options.page_index = input->page_index;
    if (open_input(input, &options, max_read_bytes, &item->file, &item->sidecars, &piece->source,
                   report) &&
        piece_open(piece, &run->flow, input_name(input), &item->file, &outcome->clock, report) &&
        job->carried_boxes)
        box_source_open_image(job->carried_boxes, input_name(input), piece->whole.input.whole,
                              &outcome->carried_boxes, report);
    piece->whole.is_in_place = input->is_in_place;
    piece->whole.input.name =
        (ResultName){.number = input->page, .is_numbered = job->request.takes_all_pages};
    outcome->findings = failed(report) ? NULL : piece_findings(piece);
    outcome->skipped = outcome->findings && outcome->findings->is_passed_over;
    end_stage(&outcome->clock, STAGE_READ);
    return needs_pixels && !failed(report) && !outcome->skipped;
}

// An input's results are listed before it has room in the budget, so a list that is longer than a
// lane's share has to wait for its turn.
static void count(Item *item, Workspace *workspace, bool on_gpu) {
    Run *run = item->run;
    Report *report = &item->outcome.report;
    size_t limit = budget_limit(&run->budget).host;
    item->piece.whole.max_results =
        max_size((item->has_long_list_turn ? limit : lane_share(run)) / BYTES_PER_RESULT,
                 MIN_LISTED_RESULTS);
    item->needs = piece_count(&item->piece, on_gpu, limit);
    item->needs.must_be_alone |= item->has_long_list_turn;
    if (report->failure != FAILURE_LONG_LIST || item->has_long_list_turn)
        return;
    workspace_prepare_to_wait(workspace);
    pthread_mutex_lock(&run->long_list_turn);
    item->has_long_list_turn = true;
    report->failure = FAILURE_NONE;
    count(item, workspace, on_gpu);
}

bool item_plan(Item *item, Workspace *workspace, bool on_gpu) {
    Outcome *outcome = &item->outcome;
    Needs *needs = &item->needs;
    outcome->report.failure = FAILURE_NONE;
    outcome->report.names_its_file = false;
    outcome->on_gpu = on_gpu;
    count(item, workspace, on_gpu);
    bool has_work = input_sink_plan(&item->sink) && !item->run->job->request.dry_run;
    needs->host_heap += item->sink.heap_bytes;
    Footprint footprint = {needs->host_arena + needs->host_heap, needs->device_arena};
    outcome->peak_bytes =
        max_size(budget_host_bytes(&item->run->budget, footprint), footprint.device);
    outcome->arena_bytes = needs->host_arena + needs->device_arena;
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

void item_start(Item *item, ArenaMemory memory) {
    const Needs *needs = &item->needs;
    Outcome *outcome = &item->outcome;
    Report *report = &outcome->report;
    open_arena(&item->host, host_space(needs), memory.host, needs->host_arena, report);
    open_arena(&item->device, &device_memory, memory.device, needs->device_arena, report);
    commands_clear(&item->commands);
    input_sink_begin(&item->sink);
    end_stage(&outcome->clock, STAGE_RESERVE);
    if (!item->piece.is_streamed)
        read_all_of_input(item->sink.input, &item->file, &item->piece.source, report);
    end_stage(&outcome->clock, STAGE_READ);
    if (!failed(report))
        piece_start(&item->piece,
                    (Arenas){.host = &item->host,
                             .device = needs->on_gpu ? &item->device : NULL,
                             .stream = memory.stream,
                             .commands = memory.commands},
                    &item->sink.sink);
}

static size_t close_arena(Allocator *allocator, Report *report) {
    allocator_unwind(allocator, 0);
    allocator_close(allocator, report);
    return allocator->peak;
}

void item_finish(Item *item) {
    Outcome *outcome = &item->outcome;
    piece_finish(&item->piece, &item->sink.sink);
    input_sink_end(&item->sink);
    end_stage(&outcome->clock, STAGE_WRITE);
    outcome->arena_bytes =
        close_arena(&item->device, &outcome->report) + close_arena(&item->host, &outcome->report);
}

bool item_prepare_retry(Item *item) {
    const Report *report = &item->outcome.report;
    if (report->failure == FAILURE_DECLINED) {
        log_about(LOG_DETAIL, item->outcome.input ? item->outcome.input : "new image",
                  "%s, so the CPU does", report->cause);
        return piece_fall_back(&item->piece);
    }
    if (report->failure != FAILURE_DEVICE || item->run->job->request.device == DEVICE_GPU)
        return false;
    give_up_on_gpu(&item->run->chooser, report);
    return true;
}

// Returns false if the item's memory could not be had.
static bool attempt(Item *item, Workspace *workspace, bool on_gpu) {
    ArenaMemory memory;
    if (!item_plan(item, workspace, on_gpu))
        return true;
    if (!workspace_fit(workspace, &item->needs, &memory, &item->outcome.report))
        return false;
    item_start(item, memory);
    if (item->piece.whole.exec.allocator)
        exec_wait(&item->piece.whole.exec);
    item_finish(item);
    return true;
}

void item_run_on_cpu(Item *item, Workspace *workspace) {
    const Part *whole = &item->piece.whole;
    const double *ms = item->outcome.clock.ms;
    attempt(item, workspace, false);
    if (failed(&item->outcome.report))
        return;
    const Result *first = whole->task.results.items;
    bool gpu_encodes =
        whole->format && encodes_on_gpu(whole->format, &whole->write, first->frame.whole,
                                        first->frame.metadata.roles);
    double movable_ms = ms[STAGE_KERNELS] +
                        (source_decodes_on_gpu(whole->source) ? ms[STAGE_DECODE] : 0) +
                        (gpu_encodes ? ms[STAGE_ENCODE] : 0);
    note_cpu_time(&item->run->chooser, whole->source->shape, total_of_stages(&item->outcome.clock),
                  movable_ms, item->run->outputs.count - item->outcome.index - 1);
}

static bool reopen(Item *item, ReadOptions options) {
    Piece *piece = &item->piece;
    Report *report = &item->outcome.report;
    piece_close(piece);
    *piece = (Piece){0};
    return source_open(&piece->source, item->file.bytes, &options, report) &&
           piece_open(piece, &item->run->flow, input_name(item->sink.input), &item->file,
                      &item->outcome.clock, report);
}

bool item_check_other_parts(Item *item, Workspace *workspace) {
    const Source *source = &item->piece.source;
    size_t count = item->run->job->declared.inputs.must_be_sound ? source->other_part_count : 0;
    ReadOptions own = source->options, other = item->run->job->request.read;
    other.page_choice = PAGE_OTHER_PART;
    own.max_streamed_pixels = other.max_streamed_pixels;
    for (; other.page < count && !failed(&item->outcome.report); other.page++)
        if (reopen(item, other))
            attempt(item, workspace, false);
    return !count || (!failed(&item->outcome.report) && reopen(item, own));
}

static bool gpu_still_answers(const Workspace *workspace) {
    Report report = {0};
    if (workspace->stream)
        gpu_free_memory(&report);
    return workspace->stream && !failed(&report);
}

void item_run_alone_on_gpu(Item *item, Workspace *workspace) {
    Run *run = item->run;
    const Report *report = &item->outcome.report;
    while (gpu_is_in_use(&run->chooser)) {
        if (attempt(item, workspace, true)) {
            if (!item_prepare_retry(item))
                return;
            continue;
        }
        // Memory is short. Waiting for the GPU saves some on the host, and doing without its codecs
        // saves some on the device.
        ReadOptions *options = &item->piece.source.options;
        bool saved_memory = options->saves_memory;
        options->saves_memory = true;
        if (!saved_memory || piece_fall_back(&item->piece))
            continue;
        if (run->job->request.device == DEVICE_GPU)
            return;
        if (report->failure == FAILURE_DEVICE && gpu_still_answers(workspace))
            note_gpu_is_too_small(&run->chooser, report);
        else if (report->failure != FAILURE_DATA)
            give_up_on_gpu(&run->chooser, report);
        break;
    }
    item_run_on_cpu(item, workspace);
}

void item_close(Item *item) {
    Run *run = item->run;
    outputs_add(&run->outputs, &item->outcome);
    run->observer->finish(run->observer->context, &item->outcome);
    image_boxes_close(&item->outcome.carried_boxes);
    input_sink_close(&item->sink);
    piece_close(&item->piece);
    sidecars_close(item->sidecars);
    item->sidecars = NULL;
    if (item->has_long_list_turn)
        pthread_mutex_unlock(&run->long_list_turn);
    item->has_long_list_turn = false;
}

void item_release(Item *item) {
    file_release(&item->file);
    commands_release(&item->commands);
}
