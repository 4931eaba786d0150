// The data.yaml of an exported set. It is written last, so an interrupted run leaves none.
#include <errno.h>
#include <unistd.h>

#include "outputs/files/old_file.h"
#include "outputs/files/text_output.h"
#include "outputs/sinks/collectors.h"
#include "rects/formats/write_data_set.h"

typedef struct {
    Collector collector;
    RunOutputs *run;
    char path[PATH_MAX];
    _Atomic bool has_images;
} SetDescription;

static Destination destination_of(SetDescription *description) {
    Destination destination = destination_at(&description->run->store, description->path, false);
    destination.signature = DATA_SET_SIGNATURE;
    return destination;
}

static void add(Collector *collector, const Outcome *outcome) {
    (void)outcome;
    ((SetDescription *)collector)->has_images = true;
}

static void finish(Collector *collector, Report *report) {
    SetDescription *description = (SetDescription *)collector;
    RunOutputs *run = description->run;
    if (failed(report) || (run->count && !description->has_images))
        return;
    MemoryStream memory;
    FILE *out = memory_stream_open(&memory);
    bool is_whole = out && write_data_set(run->job->exported_set, out, report);
    store_text(destination_of(description), out, &memory, is_whole, report);
}

Collector *set_description_open(RunOutputs *run, Report *report) {
    SetDescription *description = array_of_zeros(1, sizeof *description, report);
    if (!description)
        return NULL;
    *description = (SetDescription){.collector = {.add = add, .finish = finish}, .run = run};
    char *path = description->path;
    if (!path_in_set(run, "data.yaml", path, report))
        return &description->collector;
    Destination old = destination_of(description);
    // Until the labels are written, an earlier set's would lie beside the new pixels.
    if (destination_check(&old, NULL, report) && old.exists && !old.is_link &&
        !run->job->request.dry_run && old.replacement == REPLACES_OTHER_FILE &&
        old_file_mark(path, &old.status) == MARK_VALID && unlink(path) != 0 && errno != ENOENT)
        fail_to_write(path, report);
    return &description->collector;
}
