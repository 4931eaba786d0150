#include "outputs/sinks/file_sink.h"

#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "outputs/files/finished.h"
#include "outputs/files/in_place.h"

static void forget_outputs(FileSink *files) {
    Outcome *outcome = files->outcome;
    while (outcome->outputs.count)
        free(outcome->outputs.items[--outcome->outputs.count].path);
    files->destinations.count = 0;
}

static bool add_output(FileSink *files, const Result *result, const Codec *format, Report *report) {
    char path[PATH_MAX];
    if (!naming_expand(&files->run->naming, files->input, result, format->name, path))
        return fail(report, "the output's path is too long");
    const Codec *named = codec_for_extension(path_extension(path));
    if (named && named->check_extension)
        named->check_extension(path_extension(path), result->frame.whole, report);
    Output output = {.path = strdup(path), .shape = result->frame.whole, .level = result->level};
    if (!output.path)
        return fail_out_of_memory(report);
    Destination destination = destination_at(output.path, files->run->naming.is_named);
    output.existed = destination.exists;
    files->outcome->outputs.items[files->outcome->outputs.count++] = output;
    files->destinations.items[files->destinations.count++] = destination;
    return true;
}

// Selection has kept the names of different inputs apart, unless the template's fields run
// together.
static bool claim_names(FileSink *files, Report *report) {
    const Invocation *invocation = &files->run->job->invocation;
    const Outcome *outcome = files->outcome;
    bool is_shared = files->run->naming.may_clash;
    if (!is_shared && !invocation->numbers_results && !invocation->cuts_grid)
        return true;
    NameClaims own = {.lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < outcome->outputs.count && !failed(report); i++)
        claim_name(is_shared ? &files->run->claims : &own, outcome->outputs.items[i].path,
                   files->input->path, i, report);
    name_claims_release(&own);
    return !failed(report);
}

static bool is_replaced_already(const FileSink *files, Report *report) {
    if (!files->input->is_alias || strcmp(path_extension(files->destinations.items[0].path),
                                          path_extension(files->input->path)) != 0)
        return false;
    add_warning(report, "skipped, since a link makes it one file with an earlier input");
    return true;
}

static bool are_all_finished(const FileSink *files, const Task *task) {
    for (size_t i = 0; i < task->results.count; i++) {
        const Destination *destination = &files->destinations.items[i];
        const Frame *frame = &task->results.items[i].frame;
        if (!S_ISREG(destination->status.st_mode) ||
            !is_finished_image(destination->path,
                               (PlannedImage){.format = files->format,
                                              .shape = frame->whole,
                                              .has_palette = palette_size(frame) > 0}))
            return false;
    }
    return true;
}

static bool plan(Sink *sink, const Task *task, const Codec *format, Report *report) {
    FileSink *files = (FileSink *)sink;
    Run *run = files->run;
    Outcome *outcome = files->outcome;
    size_t count = task->results.count;
    files->format = format;
    forget_outputs(files);
    if (run->naming.is_stream && count > 1)
        return fail_as(report, FAILURE_USAGE,
                       "-o %s takes one result, but there are %zu; give -o a file or a folder",
                       run->job->output, count);
    if (!ARRAY_RESERVE(outcome->outputs, count, report) ||
        !ARRAY_RESERVE(files->destinations, count, report))
        return false;

    bool all_exist = count > 0 && !run->naming.is_stream;
    for (size_t i = 0; i < count; i++) {
        if (!add_output(files, &task->results.items[i], format, report))
            return false;
        all_exist = all_exist && files->destinations.items[i].exists;
    }
    if (!claim_names(files, report))
        return false;
    outcome->skipped = all_exist && (run->job->skip_existing ? are_all_finished(files, task)
                                                             : is_replaced_already(files, report));
    for (size_t i = 0; i < count && !outcome->skipped; i++) {
        Destination *destination = &files->destinations.items[i];
        if (!destination_check(destination, &run->guard, files->input, report) ||
            (destination->replacement == REPLACES_OWN_INPUT &&
             !check_no_page_is_lost(files->source, report)))
            return false;
    }
    return !outcome->skipped;
}

static void put(Sink *sink, size_t index, const EncodedFile *file, Report *report) {
    FileSink *files = (FileSink *)sink;
    Destination *destination = &files->destinations.items[index];
    if (destination->replacement != REPLACES_OWN_INPUT) {
        destination_write(destination, file, report);
        return;
    }
    EncodedFile whole =
        with_old_metadata(file, files->format, files->outcome->outputs.items[index].shape,
                          &files->run->job->write, files->source, report);
    if (!failed(report))
        destination_write(destination, &whole, report);
    free(whole.heap);
}

static void discard(Sink *sink) {
    FileSink *files = (FileSink *)sink;
    for (size_t i = 0; i < files->destinations.count; i++)
        destination_discard(&files->destinations.items[i]);
}

static void commit(Sink *sink, Report *report) {
    FileSink *files = (FileSink *)sink;
    destinations_commit(files->destinations.items, files->destinations.count, report);
    discard(sink);
}

FileSink file_sink_open(Run *run, const Input *input, const Source *source, Outcome *outcome) {
    return (FileSink){.sink = {.plan = plan, .put = put, .commit = commit, .abort = discard},
                      .run = run,
                      .input = input,
                      .source = source,
                      .outcome = outcome};
}

void file_sink_close(FileSink *files) {
    forget_outputs(files);
    free(files->outcome->outputs.items);
    free(files->destinations.items);
}
