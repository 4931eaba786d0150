// The sink that makes a file of each result, and of the label mask that goes with it.
#include "outputs/files/finished.h"
#include "outputs/files/hidden_folders.h"
#include "outputs/files/in_place.h"
#include "outputs/sinks/box_files.h"
#include "outputs/sinks/sidecar_files.h"

enum {
    MANY_FILES = 1024, // An input with this many results writes them into hidden folders first.
};

// A mask is named as a label file is, but has its own format's extension.
static bool name_mask(const InputSink *sink, const char *image, char path[PATH_MAX],
                      Report *report) {
    const RunOutputs *run = sink->run;
    if (!label_path(run->job->request.masks_out, span_of(image + strlen(run->naming.folder)), path,
                    report))
        return false;
    size_t stem = (size_t)(path_extension(path) - path);
    if ((size_t)snprintf(path + stem, PATH_MAX - stem, "%s", sink->mask->format->name) >=
        PATH_MAX - stem)
        return fail(report, "the path of its mask is too long");
    return !run->masks_lie_beside_results || strcasecmp(path_name(path), path_name(image)) != 0 ||
           fail(report, "a result and its mask would both be %s; give --masks-out another folder",
                path);
}

// The masks' destinations follow those of the images, in the same order.
static void plan_masks(InputSink *sink, Report *report) {
    const Results *images = &counted_input(sink)->task.results;
    check_masks_fit(sink, report);
    for (size_t i = 0; i < images->count && !failed(report); i++) {
        Output *output = &sink->outcome->outputs.items[i];
        char path[PATH_MAX];
        const Destination *mask = name_mask(sink, output->path, path, report)
                                      ? add_destination(sink, path, "", false, &images->items[i])
                                      : NULL;
        output->mask_path = mask ? mask->path : NULL;
    }
}

static void plan_sidecars_of(InputSink *sink, const Part *part, size_t first, Report *report) {
    for (size_t i = 0; i < part->task.results.count && !failed(report); i++)
        plan_sidecars(sink, first + i, &part->task.results.items[i].frame, part->format, report);
}

// --force may be meant for the input or for an earlier result, so the input is never replaced
// unasked by a result that would have had another format.
static void check_format_in_place(const InputSink *sink, Report *report) {
    const Part *input = counted_input(sink);
    const Codec *own = input->source->codec, *format = input->format;
    if (!sink->input->is_in_place || !sink->run->job->request.force || input->flow->format ||
        !input->task.results.count || format == own)
        return;
    bool hides_pixels = sink->run->job->declared.results.hides_pixels;
    if (hides_pixels && codec_is_writable(own))
        fail(
            report,
            "this input would stay, with the pixels that are to be painted over, since the result is a %s file; to replace it, add --format %s, or to keep both, --format %s",
            format->title, own->name, format->name);
    else if (hides_pixels)
        fail(
            report,
            "this input would stay, with the pixels that are to be painted over, since %s cannot be written; add --format %s, and remove the input afterwards",
            own->title, format->name);
    else if (codec_is_writable(own))
        add_warning(
            report,
            "this input stays as it is, since the result is a %s file; to replace it, add --format %s",
            format->title, own->name);
}

static void plan(InputSink *sink, Report *report) {
    const Part *input = counted_input(sink);
    const Results *results = &input->task.results;
    if (sink->run->naming.is_stream && results->count > 1)
        fail_as(report, FAILURE_USAGE,
                "-o %s takes one result, but there are %zu; give -o a file or a folder",
                sink->run->job->request.output, results->count);
    (void)ARRAY_RESERVE(sink->destinations, results->count, report);
    for (size_t i = 0; i < results->count && !failed(report); i++) {
        const Result *result = &results->items[i];
        char path[PATH_MAX];
        if (!name_result(sink, result, input->format->name, path) ||
            !add_destination(sink, path, "", sink->run->naming.is_named, result))
            return;
        list_output(sink, result->frame.whole, result->level);
        const Codec *named = codec_for_extension(path_extension(path));
        if (named && named->check_extension)
            named->check_extension(path_extension(path), result->frame.whole, report);
    }
    if (sink->mask && !failed(report))
        plan_masks(sink, report);
    plan_sidecars_of(sink, input, 0, report);
    if (sink->mask)
        plan_sidecars_of(sink, sink->mask, results->count, report);
    check_format_in_place(sink, report);
}

static bool files_are_finished(InputSink *sink, const Part *part, size_t first) {
    for (size_t i = 0; i < part->task.results.count; i++) {
        const Destination *destination = &sink->destinations.items[first + i];
        const Frame *frame = &part->task.results.items[i].frame;
        if (!S_ISREG(destination->status.st_mode) ||
            !is_finished_image(destination->path, part->format, &part->write, frame) ||
            !sidecars_are_finished(sink, first + i, frame))
            return false;
    }
    return true;
}

static bool is_finished(InputSink *sink) {
    const Part *input = counted_input(sink);
    return files_are_finished(sink, input, 0) &&
           (!sink->mask || files_are_finished(sink, sink->mask, input->task.results.count));
}

static void begin(InputSink *sink, Report *report) {
    if (sink->destinations.count >= MANY_FILES &&
        (sink->state = array_of_zeros(1, sizeof(HiddenFolders), report)))
        hidden_folders_open(sink->state, sink->destinations.items, sink->destinations.count,
                            report);
}

static void end(InputSink *sink, Report *report) {
    if (sink->state)
        hidden_folders_commit(sink->state, report);
    else if (!failed(report))
        destinations_commit(sink->destinations.items, sink->destinations.count, report);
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

static void put_mask(Sink *base, size_t index, const Result *result, const EncodedFile *file,
                     Report *report) {
    InputSink *sink = owner_of_mask_sink(base);
    put(&sink->sink, counted_input(sink)->task.results.count + index, result, file, report);
}

const SinkKind file_sink = {.plan = plan,
                            .is_finished = is_finished,
                            .begin = begin,
                            .end = end,
                            .put = put,
                            .put_mask = put_mask};
