#include "outputs/sinks/input_sink.h"

#include "outputs/files/in_place.h"
#include "outputs/files/old_file.h"
#include "outputs/format_options.h"

InputSink input_sink_open(RunOutputs *run, const Input *input, Outcome *outcome) {
    TileLayout layout = job_layout(run->job);
    const SinkKind *kind = run->memory_sink                         ? run->memory_sink
                           : !job_last_command(run->job)->operation ? NULL
                           : run->job->request.packing              ? &pack_sink
                           : layout == LAYOUT_FILES                 ? &file_sink
                           : layout == LAYOUT_COG                   ? &cog_sink
                                                                    : &tile_folder_sink;
    return (InputSink){.sink.put = kind ? kind->put : NULL,
                       .mask_sink.put = kind ? kind->put_mask : NULL,
                       .sink.copy_out = kind ? kind->copy_out : NULL,
                       .mask_sink.copy_out = kind ? kind->copy_mask_out : NULL,
                       .kind = kind,
                       .run = run,
                       .input = input,
                       .outcome = outcome};
}

static void forget_plan(InputSink *sink) {
    while (sink->destinations.count)
        free((void *)sink->destinations.items[--sink->destinations.count].path);
    sink->outcome->outputs.count = sink->heap_bytes = 0;
    free(sink->state);
    sink->state = NULL;
}

void input_sink_close(InputSink *sink) {
    forget_plan(sink);
    free(sink->destinations.items);
    free(sink->outcome->outputs.items);
}

static bool show_the_same(const Frame *image, const Frame *mask) {
    return image->whole.width == mask->whole.width && image->whole.height == mask->whole.height &&
           fabs(image->placement.seen_to[0] - mask->placement.seen_to[0]) < EDGE_NOISE &&
           fabs(image->placement.seen_to[1] - mask->placement.seen_to[1]) < EDGE_NOISE;
}

void check_masks_fit(const InputSink *sink, Report *report) {
    const Results *images = &counted_input(sink)->task.results, *masks = &sink->mask->task.results;
    bool do_fit = masks->count == images->count;
    for (size_t i = 0; i < images->count && do_fit; i++)
        do_fit = show_the_same(&images->items[i].frame, &masks->items[i].frame);
    if (!do_fit)
        fail(
            report,
            "its mask cannot be halved as this filter halves the image; use --filter box, or add --round up");
}

bool name_result(const InputSink *sink, const Result *result, const char *extension,
                 char path[PATH_MAX]) {
    return naming_expand(&sink->run->naming, sink->input, result, extension, path) ||
           fail(&sink->outcome->report, "the output's path is too long");
}

Result pyramid_as_result(const InputSink *sink) {
    const Task *task = &counted_input(sink)->task;
    Result result = task->results.items[0];
    result.frame.whole = task->tiled.shape;
    return result;
}

static bool lies_in_empty_folder(const RunOutputs *run, const char *path) {
    return run->has_empty_folder && !strstr(path, "/../") &&
           strncmp(path, run->naming.folder, strlen(run->naming.folder)) == 0;
}

Destination *add_destination(InputSink *sink, const char *start, const char *ending, bool is_named,
                             const Result *shown) {
    Report *report = &sink->outcome->report;
    char *path = ARRAY_RESERVE(sink->destinations, 1, report)
                     ? array_of_zeros(strlen(start) + strlen(ending) + 1, 1, report)
                     : NULL;
    if (!path)
        return NULL;
    stpcpy(stpcpy(path, start), ending);
    Destination *destination = &sink->destinations.items[sink->destinations.count++];
    *destination = (lies_in_empty_folder(sink->run, path) ? new_destination_at : destination_at)(
        &sink->run->store, path, is_named);
    destination->geometry = shown ? placement_checksum(&shown->frame.placement) : 0;
    return destination;
}

void list_output(InputSink *sink, Shape shape, int level) {
    const Destination *newest = &sink->destinations.items[sink->destinations.count - 1];
    Output output = {
        .path = newest->path, .shape = shape, .level = level, .existed = newest->exists};
    (void)ARRAY_APPEND(sink->outcome->outputs, output, &sink->outcome->report);
}

static bool should_skip(InputSink *sink) {
    bool all_exist = sink->destinations.count > 0 && !sink->run->naming.is_stream;
    for (size_t i = 0; i < sink->destinations.count; i++)
        all_exist &= sink->destinations.items[i].exists;
    for (size_t i = 0;
         i < sink->destinations.count && all_exist && sink->run->job->request.skip_existing; i++)
        all_exist = !old_file_has_other_geometry(sink->destinations.items[i].path,
                                                 sink->destinations.items[i].geometry);
    if (!all_exist || sink->run->job->request.skip_existing)
        return all_exist && sink->kind->is_finished(sink);
    if (!sink->input->is_alias || strcmp(path_extension(sink->destinations.items[0].path),
                                         path_extension(sink->input->path)) != 0)
        return false;
    add_warning(&sink->outcome->report,
                "it is skipped, since a link makes it the same file as an earlier input");
    return true;
}

// Selection has kept the names of different inputs apart, unless the template's fields run together
// or some inputs are in archives. A pack checks the keys of its samples itself.
static void claim_names(InputSink *sink, Report *report) {
    RunOutputs *run = sink->run;
    const Declarations *declared = &run->job->declared;
    bool is_shared = (run->naming.may_clash || run->has_archives) && !sink->pack;
    if (!is_shared && !declared->names.by_number && !declared->names.by_corner)
        return;
    NameClaims own = {.lock = PTHREAD_MUTEX_INITIALIZER};
    Turn turn = sink->outcome->turn;
    Claim claim = {.input = run->inputs.items[turn.input].path, .member = (uint32_t)turn.member};
    for (; claim.result < sink->destinations.count && !failed(report); claim.result++)
        if (!sink->destinations.items[claim.result].is_removal)
            claim_name(is_shared ? &run->claims : &own, sink->destinations.items[claim.result].path,
                       claim, report);
    name_claims_release(&own);
}

bool input_sink_plan(InputSink *sink) {
    Report *report = &sink->outcome->report;
    if (!sink->kind || failed(report) ||
        !note_format_of_result(sink->run, counted_input(sink)->format, report))
        return !failed(report);
    forget_plan(sink);
    sink->kind->plan(sink, report);
    if (sink->run->memory_sink)
        return !failed(report) && !sink->outcome->skipped;
    claim_names(sink, report);
    if (sink->pack)
        return !failed(report);
    if (failed(report) || (sink->outcome->skipped = should_skip(sink)))
        return false;
    for (size_t i = 0; i < sink->destinations.count && !failed(report); i++) {
        Destination *destination = &sink->destinations.items[i];
        if (destination->is_folder || !destination_check(destination, sink->input, report))
            continue;
        if (destination->removal_reason)
            add_warning(report, "%s is removed, since %s", destination->path,
                        destination->removal_reason);
        if (sink->kind != &file_sink && destination->exists &&
            !S_ISREG(destination->status.st_mode))
            fail_at(report, destination->path, 0, "cannot write: it is not a regular file");
        if (destination->replacement == REPLACES_OWN_INPUT && sink->mask)
            fail(
                report,
                "it cannot be replaced, since its mask would then no longer fit it; write both to new folders");
        else if (destination->replacement == REPLACES_OWN_INPUT)
            check_edit_in_place(counted_input(sink)->source, counted_input(sink)->format, report);
    }
    if (sink->kind->check && !failed(report))
        sink->kind->check(sink, report);
    return !failed(report);
}

void input_sink_begin(InputSink *sink) {
    if (sink->kind && sink->kind->begin)
        sink->kind->begin(sink, &sink->outcome->report);
}

void input_sink_end(InputSink *sink) {
    Report *report = &sink->outcome->report;
    if (sink->kind && sink->kind->end)
        sink->kind->end(sink, report);
    else if (!failed(report))
        destinations_commit(sink->destinations.items, sink->destinations.count, report);
    for (size_t i = 0; i < sink->destinations.count; i++)
        destination_discard(&sink->destinations.items[i]);
}
