#include "run/item.h"

#include <stdatomic.h>

#include "codec/encode.h"
#include "codec/source.h"
#include "inputs/archive_input.h"
#include "inputs/companions.h"
#include "outputs/outputs.h"
#include "run/supplier.h"

enum {
    MIN_BULKY_PROFILE_BYTES = 64 << 10,
    JPEG_SHRINKAGE = 8, // A JPEG is about this many times smaller than its pixels.
    MAX_UNBUDGETED_BYTES = 32 << 20,
    MIN_LISTED_RESULTS = 1024, // Any input may list this many, which a pyramid's sample tiles need.
};

// A lane may take this much for a file, or for a list of results, before it has room in the budget.
static size_t lane_share(Run *run) {
    return budget_limit(&run->budget).host / run->job->request.threads / 8;
}

// The mask's messages become the image's, and neither goes on once the other has failed.
static void share_reports(Item *item) {
    Report *image = &item->outcome.report, *mask = &item->mask->report;
    report_merge(image, mask, item->mask->file.input.path);
    if (failed(image) && !failed(mask))
        mask->failure = FAILURE_CANCELLED;
}

static void open_mask(Item *item, size_t max_read_bytes) {
    Run *run = item->run;
    const Input *image = &item->image.input;
    const Request *request = &run->job->request;
    const Member *member = request->masks_are_fields
                               ? mask_in_sample(item->ticket.sample, item->ticket.member,
                                                request->masks, &item->outcome.report)
                               : NULL;
    const char *path = member ? member->path
                       : request->masks_are_fields
                           ? NULL
                           : mask_of(&run->mask_folder, image, &item->outcome.report);
    if (!path || (!item->mask &&
                  !(item->mask = array_of_zeros(1, sizeof *item->mask, &item->outcome.report))))
        return;
    ItemFile *file = &item->mask->file;
    Report *report = &item->mask->report;
    *report = (Report){0};
    file->input = (Input){.path = (char *)path,
                          .page = image->page,
                          .may_have_sidecars =
                              !member && may_have_sidecars(&run->outputs.sidecar_folders, path)};
    file->origin = (InputOrigin){.sample = item->ticket.sample, .member = member};
    file->leader = &item->image.piece;
    file->buffer.pool = item->image.buffer.pool;
    file->epoch = item->ticket.epoch;
    item_file_open(file, &run->mask_flow.flow, run->mask_flow.read, max_read_bytes,
                   input_name(image), &item->outcome.clock, report);
    item->sink.mask = &file->piece.whole;
    share_reports(item);
}

bool item_open(Item *item, Run *run, const Ticket *ticket, Workspace *workspace) {
    const Job *job = run->job;
    const Input *input = &item->ticket.input;
    Outcome *outcome = &item->outcome;
    Report *report = &outcome->report;
    Piece *piece = &item->image.piece;
    item->run = run;
    item->ticket = *ticket;
    item->image.input = *input;
    item->image.workspace = workspace;
    item->image.epoch = ticket->epoch;
    item->image.origin = (InputOrigin){.sample = ticket->sample,
                                       .member = ticket->member,
                                       .bytes = ticket->bytes,
                                       .head = head_of_standard_input(&run->gathered)};
    *outcome = (Outcome){.index = ticket->index,
                         .turn = ticket->turn,
                         .inputs_left = ticket->inputs_left,
                         .input = input->path,
                         .piece = piece,
                         .clock.stage_began_ms = monotonic_ms()};
    item->sink = input_sink_open(&run->outputs, input, outcome);
    item->companions = read_companions(job, input, report);
    item->sink.sample = item->companions ? item->companions : ticket->sample;
    item->sink.member = item->companions ? item->companions->members.items : ticket->member;
    item->image.keeps_field = ticket->member && writes_tars(&job->request);
    item->sink.pack = ticket->pack;
    bool needs_pixels = !job->declared.inputs.needs_only_headers;
    size_t max_read_bytes = needs_pixels && !job->request.dry_run && !job->request.skip_existing &&
                                    !job->request.takes_all_pages
                                ? min_size(lane_share(run), MAX_UNBUDGETED_BYTES)
                                : 0;
    ReadOptions read = job->request.read;
    read.level = job->request.level;
    read.input_mpp = job->request.input_mpp;
    read.needs_pixel_size = job->declared.inputs.needs_pixel_size;
    if (item_file_open(&item->image, &run->flow, read, max_read_bytes, input_name(input),
                       &outcome->clock, report) &&
        job->carried_boxes)
        box_source_open_image(job->carried_boxes, input_name(input), piece_full_shape(piece),
                              piece->slide.scan_corner, &outcome->carried_boxes, report);
    piece->whole.is_in_place = input->is_in_place;
    piece->whole.input.is_named_ome =
        job_gives_images(job) && !run->supplier && gives_ome_name(&run->outputs.naming, input);
    piece->whole.input.name =
        (ResultName){.number = input->page, .is_numbered = job->request.takes_all_pages};
    if (job->request.masks && !failed(report))
        open_mask(item, max_read_bytes);
    outcome->findings = failed(report) ? NULL : piece_findings(piece);
    outcome->skipped = outcome->findings && outcome->findings->is_passed_over;
    end_stage(&outcome->clock, STAGE_READ);
    return needs_pixels && !failed(report) && !outcome->skipped;
}

// The mask's arenas lie behind the image's, and the two share the budget.
static void count_mask(Item *item, bool on_gpu, size_t max_bytes) {
    ItemFile *mask = &item->mask->file;
    Needs *image = &item->image.needs;
    item->mask->report.failure = FAILURE_NONE;
    item->mask->report.names_its_file = false;
    mask->piece.whole.max_results = item->image.piece.whole.max_results;
    mask->needs = piece_count(&mask->piece, on_gpu, max_bytes);
    image->host_arena = round_up(image->host_arena, MAX_ALIGNMENT);
    image->device_arena = round_up(image->device_arena, MAX_ALIGNMENT);
    item->needs = (Needs){.on_gpu = on_gpu,
                          .must_be_alone = image->must_be_alone || mask->needs.must_be_alone,
                          .host_arena = image->host_arena + mask->needs.host_arena,
                          .device_arena = image->device_arena + mask->needs.device_arena,
                          .host_heap = image->host_heap + mask->needs.host_heap};
    share_reports(item);
}

// An input's results are listed before it has room in the budget, so a list that is longer than a
// lane's share has to wait for its turn.
static void count(Item *item, Workspace *workspace, bool on_gpu) {
    Run *run = item->run;
    Report *report = &item->outcome.report;
    size_t files = item->mask ? 2 : 1, limit = budget_limit(&run->budget).host / files;
    item->image.piece.whole.max_results =
        max_size((item->has_long_list_turn ? limit : lane_share(run) / files) / BYTES_PER_RESULT,
                 MIN_LISTED_RESULTS);
    item->needs = item->image.needs = piece_count(&item->image.piece, on_gpu, limit);
    if (item->mask && !failed(report))
        count_mask(item, on_gpu, limit);
    item->needs.must_be_alone |= item->has_long_list_turn;
    if (report->failure != FAILURE_LONG_LIST || item->has_long_list_turn)
        return;
    workspace_prepare_to_wait(workspace);
    pthread_mutex_lock(&run->long_list_turn);
    item->has_long_list_turn = true;
    report->failure = FAILURE_NONE;
    count(item, workspace, on_gpu);
}

// This is checked before any result is written, so that none is left without its labels.
static void check_carried_keypoints(Item *item) {
    const Task *task = &item->image.piece.whole.task;
    Outcome *outcome = &item->outcome;
    const Job *job = item->run->job;
    if (!(job->request.carries_shapes || job->exported_set) || job->request.omits_shapes ||
        failed(&outcome->report))
        return;
    size_t i = 0;
    while (i < task->results.count && !is_mirrored(&task->results.items[i].frame.placement))
        i++;
    if (i < task->results.count)
        check_mirroring(&outcome->carried_boxes, &outcome->report);
}

// Scanners have profiles of megabytes, and each of a slide's patches gets a copy.
static void tell_of_bulky_profile(Item *item) {
    const Part *whole = &item->image.piece.whole;
    Report *report = &item->outcome.report;
    if (failed(report) || whole->task.results.count < 2 || !whole->format ||
        whole->format->holds_only_pixels)
        return;
    const Frame *first = &whole->task.results.items[0].frame;
    size_t bytes = first->metadata.profile.icc_bytes;
    if (bytes >= MIN_BULKY_PROFILE_BYTES && bytes > packed_bytes(first->whole) / JPEG_SHRINKAGE &&
        !atomic_exchange(&item->run->has_told_of_profile, true))
        add_warning(report,
                    "its colour profile of %zu kB is copied into each of %zu small results; to "
                    "leave it out and keep the pixels, add --then convert --profile none",
                    bytes / 1000, whole->task.results.count);
}

bool item_plan(Item *item, Workspace *workspace, bool on_gpu) {
    Outcome *outcome = &item->outcome;
    Needs *needs = &item->needs;
    outcome->report.failure = FAILURE_NONE;
    outcome->report.names_its_file = false;
    outcome->on_gpu = on_gpu;
    count(item, workspace, on_gpu);
    check_carried_keypoints(item);
    tell_of_bulky_profile(item);
    bool has_work = input_sink_plan(&item->sink) && !item->run->job->request.dry_run;
    needs->host_heap +=
        item->sink.heap_bytes + tissue_map_bytes(item->image.piece.slide.tissue.size);
    Footprint footprint = {needs->host_arena + needs->host_heap, needs->device_arena};
    outcome->peak_bytes =
        max_size(budget_host_bytes(&item->run->budget, footprint), footprint.device);
    outcome->peak_bytes = max_size(outcome->peak_bytes, item->image.thumbnail_bytes);
    outcome->arena_bytes = needs->host_arena + needs->device_arena;
    end_stage(&outcome->clock, STAGE_RESERVE);
    return has_work;
}

void item_start(Item *item, ArenaMemory memory) {
    input_sink_begin(&item->sink);
    item_file_start(&item->image, &memory, &item->sink.sink);
    if (!item->mask)
        return;
    share_reports(item);
    item_file_start(&item->mask->file, &memory, &item->sink.mask_sink);
    share_reports(item);
}

void item_finish(Item *item) {
    Outcome *outcome = &item->outcome;
    piece_finish(&item->image.piece, &item->sink.sink);
    outcome->arena_bytes = 0;
    if (item->mask) {
        share_reports(item);
        piece_finish(&item->mask->file.piece, &item->sink.mask_sink);
        outcome->arena_bytes = item_file_close_arenas(&item->mask->file);
        share_reports(item);
    }
    input_sink_end(&item->sink);
    end_stage(&outcome->clock, STAGE_WRITE);
    outcome->arena_bytes += item_file_close_arenas(&item->image);
}

bool item_prepare_retry(Item *item) {
    const Report *report = &item->outcome.report;
    if (report->failure == FAILURE_DECLINED || report->failure == FAILURE_NO_ROOM) {
        log_about(LOG_DETAIL, item->outcome.input ? item->outcome.input : "new image",
                  "%s, so the CPU does", report->cause);
        bool is_mask = item->mask && item->mask->report.failure == report->failure;
        Piece *piece = is_mask ? &item->mask->file.piece : &item->image.piece;
        return report->failure == FAILURE_DECLINED ? piece_decode_on_host(piece)
                                                   : piece_encode_on_host(piece);
    }
    if (report->failure != FAILURE_DEVICE || item->run->job->request.device == DEVICE_GPU)
        return false;
    give_up_on_gpu(&item->run->chooser, report);
    return true;
}

static void wait_for(ItemFile *file) {
    if (file->piece.whole.exec.allocator)
        exec_wait(&file->piece.whole.exec);
}

// Returns false if the item's memory could not be had.
static bool attempt(Item *item, Workspace *workspace, bool on_gpu) {
    ArenaMemory memory;
    bool has_work = item->is_planned || item_plan(item, workspace, on_gpu);
    item->is_planned = false;
    if (!has_work)
        return true;
    if ((on_gpu && !wait_for_gpu_start(&item->run->chooser, &item->outcome.report)) ||
        !workspace_fit(workspace, &item->needs, &memory, &item->outcome.report))
        return false;
    item_start(item, memory);
    wait_for(&item->image);
    if (item->mask)
        wait_for(&item->mask->file);
    item_finish(item);
    return true;
}

void item_run_on_cpu(Item *item, Workspace *workspace) {
    const Part *whole = &item->image.piece.whole;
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
                  movable_ms, item->outcome.inputs_left);
}

static bool reopen(Item *item, ReadOptions options) {
    Piece *piece = &item->image.piece;
    Report *report = &item->outcome.report;
    piece_close(piece);
    *piece = (Piece){0};
    return source_open(&piece->source, item->image.buffer.bytes, &options, report) &&
           piece_open(piece, &item->run->flow, input_name(item->sink.input), &item->image.buffer,
                      &item->outcome.clock, report);
}

bool item_check_other_parts(Item *item, Workspace *workspace) {
    const Source *source = &item->image.piece.source;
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

// Waiting for the GPU saves some memory on the host, and doing without its codecs saves some on the
// device. Returns false if there is no more to save.
static bool save_memory(Piece *piece) {
    bool saved_memory = piece->source.options.saves_memory;
    piece->source.options.saves_memory = true;
    return !saved_memory || piece_decode_on_host(piece) || piece_encode_on_host(piece);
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
        if (report->failure == FAILURE_NO_DEVICE && run->job->request.device == DEVICE_GPU)
            return;
        if (!gpu_is_in_use(&run->chooser))
            break;
        if (save_memory(&item->image.piece) || (item->mask && save_memory(&item->mask->file.piece)))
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
    if (item->sink.mask)
        item_file_close(&item->mask->file);
    input_sink_close(&item->sink);
    item_file_close(&item->image);
    if (item->has_long_list_turn)
        pthread_mutex_unlock(&run->long_list_turn);
    item->has_long_list_turn = false;
    if (item->sink.pack && !run->job->request.dry_run)
        pack_add(item->sink.pack, item->ticket.turn, item->sink.parcel, &item->outcome.report);
    sample_release(item->companions);
    return_ticket(run, &item->ticket);
}

void item_release_buffers(Item *item) {
    file_release(&item->image.buffer);
    if (item->mask)
        file_release(&item->mask->file.buffer);
}

void item_release(Item *item) {
    item_file_release(&item->image);
    if (item->mask)
        item_file_release(&item->mask->file);
    free(item->mask);
}
