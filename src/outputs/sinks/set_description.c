// The data.yaml of an exported set. It is written last, so an interrupted run leaves none.
#include <errno.h>
#include <unistd.h>

#include "commands/box_options.h"
#include "outputs/files/old_file.h"
#include "outputs/files/text_output.h"
#include "outputs/sinks/collectors.h"
#include "rects/formats/read_names.h"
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
    bool is_whole =
        out && write_data_set(run->job->exported_set, run->job->request.omits_shapes, out, report);
    store_text(destination_of(description), out, &memory, is_whole, report);
}

// The labels of the splits and shards that are there already would take on the new names.
static bool check_classes_stay(const RunOutputs *run, const Destination *old, Report *report) {
    if (!old->exists || run->job->request.force)
        return true;
    ClassNames names = {0};
    Report own = {0};
    if (class_names_read(&names, old->path, &own) &&
        !class_names_equal(&names, &run->job->carried_boxes->options.class_names))
        fail_at(
            report, old->path, 0,
            "the set in this folder has other classes, and its labels would take on the wrong names; choose another folder, or add --force");
    class_names_release(&names);
    return !failed(report);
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
    if (destination_check(&old, NULL, report) && check_classes_stay(run, &old, report) &&
        check_set_has_no_strangers(run, report) && old.exists && !old.is_link &&
        !run->job->request.dry_run && old.replacement == REPLACES_OTHER_FILE &&
        old_file_mark(path, &old.status) == MARK_VALID && unlink(path) != 0 && errno != ENOENT)
        fail_to_write(path, report);
    return &description->collector;
}
