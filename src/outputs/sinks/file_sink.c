// The sink that makes a file of each result.
#include "outputs/files/finished.h"
#include "outputs/files/in_place.h"
#include "outputs/sinks/sidecar_files.h"

// Selection has kept the names of different inputs apart, unless the template's fields run
// together.
static void claim_names(InputSink *sink, Report *report) {
    const Declarations *declared = &sink->run->job->declared;
    bool is_shared = sink->run->naming.may_clash;
    if (!is_shared && !declared->names.by_number && !declared->names.by_corner)
        return;
    NameClaims own = {.lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < sink->destinations.count && !failed(report); i++)
        claim_name(is_shared ? &sink->run->claims : &own, sink->destinations.items[i].path,
                   sink->input->path, i, report);
    name_claims_release(&own);
}

static void plan(InputSink *sink, Report *report) {
    const Part *input = counted_input(sink);
    const Results *results = &input->task.results;
    if (sink->run->naming.is_stream && results->count > 1)
        fail_as(report, FAILURE_USAGE,
                "-o %s takes one result, but there are %zu; give -o a file or a folder",
                sink->run->job->request.output, results->count);
    for (size_t i = 0; i < results->count && !failed(report); i++) {
        const Result *result = &results->items[i];
        char path[PATH_MAX];
        if (!name_result(sink, result, input->format->name, path) ||
            !add_destination(sink, path, "", sink->run->naming.is_named))
            return;
        list_output(sink, result->frame.whole, result->level);
        const Codec *named = codec_for_extension(path_extension(path));
        if (named && named->check_extension)
            named->check_extension(path_extension(path), result->frame.whole, report);
    }
    claim_names(sink, report);
    for (size_t i = 0; i < results->count && !failed(report); i++)
        plan_sidecars(sink, i, &results->items[i].frame, input->format, report);
    const Codec *own = input->source->codec;
    if (sink->input->is_in_place && sink->run->job->request.force && !input->flow->format &&
        results->count && input->format != own && codec_is_writable(own))
        add_warning(
            report,
            "it stays as it is, since the result is a %s file; to replace it, add --format %s",
            input->format->title, own->name);
}

static bool is_finished(InputSink *sink) {
    const Part *input = counted_input(sink);
    for (size_t i = 0; i < input->task.results.count; i++) {
        const Destination *destination = &sink->destinations.items[i];
        const Frame *frame = &input->task.results.items[i].frame;
        if (!S_ISREG(destination->status.st_mode) ||
            !is_finished_image(destination->path, input->format, &input->write, frame) ||
            !sidecars_are_finished(sink, i, frame))
            return false;
    }
    return true;
}

static void put(Sink *base, size_t index, const Result *result, const EncodedFile *file,
                Report *report) {
    InputSink *sink = (InputSink *)base;
    const Part *input = counted_input(sink);
    Destination *destination = &sink->destinations.items[index];
    write_sidecars(sink, index, &result->frame, report);
    if (destination->replacement != REPLACES_OWN_INPUT) {
        destination_write(destination, file, report);
        return;
    }
    EncodedFile whole =
        with_old_metadata(file, input->format, result->frame.whole, &result->frame.metadata,
                          &input->write, input->source, report);
    if (!failed(report))
        destination_write(destination, &whole, report);
    free(whole.heap);
}

const SinkKind file_sink = {.plan = plan, .is_finished = is_finished, .put = put};
