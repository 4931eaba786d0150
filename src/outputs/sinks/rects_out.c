#include "base/log.h"
#include "commands/box_options.h"
#include "outputs/sinks/box_files.h"
#include "outputs/sinks/collectors.h"
#include "outputs/sinks/moved_boxes.h"
#include "outputs/sinks/rects_out_check.h"
#include "rects/formats/write.h"

typedef struct {
    Collector collector;
    RunOutputs *run;
    char path[PATH_MAX];
    BoxFormat format;
    pthread_mutex_t lock;
    BoxSet set;
    MovedBoxes moved;
    size_t inputs;
    // These count the boxes that were left out for lying outside their input, and name the first
    // such input.
    size_t outside, first_outside_index;
    char first_outside[256];
    Report report; // Once this has failed, the set lacks some image.
} RectsOut;

// Classes are numbered before any image is touched, so that a list that lacks one stops the run.
static void prepare_set(RectsOut *out, const BoxSource *source, Report *report) {
    const Request *request = &out->run->job->request;
    BoxSet *set = &out->set;
    aim_box_set(set, out->path, out->format);
    set->omits_shapes = request->omits_shapes;
    set->shard_index = request->shard_index;
    set->shard_count = request->shard_count;
    // The files of a folder may repeat each other's ids, and a shard reads only some of them.
    set->keeps_no_ids = request->shard_count > 1 && source->catalogue.is_folder;
    if (out->format == BOXES_CSV)
        box_set_add_classes(set, &source->catalogue.list, report);
    else if (box_set_add_source(set, &source->catalogue, report) &&
             box_set_number_classes(set, &source->options.class_names, report))
        check_class_names(set, &out->run->store, report);
}

// COCO and CSV keep a box that lies outside its input, unless that is cut. In YOLO it could only
// mark some padding.
static bool keeps_outside_boxes(const RectsOut *out, const Outcome *outcome) {
    bool is_whole = !outcome->outputs.count;
    for (size_t i = 0; i < outcome->outputs.count; i++)
        is_whole |= shows_whole_input(&outcome->piece->whole.task.results.items[i].frame.placement,
                                      outcome->carried_boxes.shape);
    return is_whole && out->format != BOXES_YOLO;
}

static void count_outside_boxes(RectsOut *out, const Outcome *outcome) {
    const ImageBoxes *boxes = &outcome->carried_boxes;
    size_t count = 0;
    for (size_t i = 0; i < boxes->boxes.count; i++)
        count += lies_outside_input(boxes, i);
    if (count && (!out->outside || outcome->index < out->first_outside_index)) {
        out->first_outside_index = outcome->index;
        snprintf(out->first_outside, sizeof out->first_outside, "%s",
                 outcome->input ? outcome->input : "the new image");
    }
    out->outside += count;
}

static void drop_outside_boxes(const ImageBoxes *boxes, Boxes *followed) {
    size_t kept = 0;
    for (size_t i = 0; i < followed->count; i++)
        if (!lies_outside_input(boxes, followed->items[i].entry))
            followed->items[kept++] = followed->items[i];
    followed->count = kept;
}

static void add(Collector *collector, const Outcome *outcome) {
    RectsOut *out = (RectsOut *)collector;
    const RunOutputs *run = out->run;
    const Task *task = &outcome->piece->whole.task;
    const ImageBoxes *boxes = &outcome->carried_boxes;
    Boxes followed = {0};
    pthread_mutex_lock(&out->lock);
    out->inputs++;
    bool keeps_outside = keeps_outside_boxes(out, outcome);
    if (!keeps_outside)
        count_outside_boxes(out, outcome);
    for (size_t i = 0; i < outcome->outputs.count && !failed(&out->report); i++) {
        const Output *output = &outcome->outputs.items[i];
        const char *name = output->path + strlen(run->naming.folder);
        followed.count = 0;
        moved_boxes_add(&out->moved, outcome->turn.input, boxes,
                        &task->results.items[i].frame.placement, output->shape, &out->report);
        follow_boxes(boxes, &task->results.items[i].frame.placement, run->job->request.min_visible,
                     &followed, &out->report);
        if (!keeps_outside)
            drop_outside_boxes(boxes, &followed);
        if (!failed(&out->report))
            box_set_add_image(&out->set,
                              (SetImage){.rank = {outcome->index, i},
                                         .width = output->shape.width,
                                         .height = output->shape.height,
                                         .is_one_of_several = outcome->outputs.count > 1 ||
                                                              run->job->request.takes_all_pages},
                              span_of(name), &followed, boxes,
                              &task->results.items[i].frame.placement, &out->report);
    }
    pthread_mutex_unlock(&out->lock);
    free(followed.items);
}

// A run in which every input failed leaves an earlier file alone.
static void finish(Collector *collector, Report *report) {
    RectsOut *out = (RectsOut *)collector;
    RunOutputs *run = out->run;
    const Catalogue *source = &run->job->carried_boxes->catalogue;
    if ((out->inputs || !run->count) && !failed(&source->unreadable) && !failed(&out->report) &&
        box_set_finish(&out->set, &run->job->carried_boxes->options.class_names, &out->report))
        write_box_files(&out->set, source, out->path, &run->store, &out->report);
    if (!failed(&out->report))
        moved_boxes_mark(&out->moved);
    if (out->inputs && !failed(&source->unreadable) && !failed(&out->report))
        box_set_tell_of_numbering(&out->set);
    if (out->outside && !failed(&out->report))
        log_message(LOG_WARNING,
                    "%zu %s left out for lying wholly outside the image, as in %s; check that the "
                    "boxes were made for images of this size",
                    out->outside, out->outside == 1 ? "box was" : "boxes were", out->first_outside);
    report_merge(report, &out->report, out->path);
}

static void release(Collector *collector) {
    box_set_release(&((RectsOut *)collector)->set);
    moved_boxes_release(&((RectsOut *)collector)->moved);
}

static RectsOut *create(RunOutputs *run, Report *report) {
    RectsOut *out = array_of_zeros(1, sizeof *out, report);
    if (out)
        *out = (RectsOut){.collector = {.add = add, .finish = finish, .release = release},
                          .run = run,
                          .lock = PTHREAD_MUTEX_INITIALIZER};
    return out;
}

// The path and the format have been chosen.
static void prepare(RectsOut *out, Report *report) {
    RunOutputs *run = out->run;
    BoxSource *source = run->job->carried_boxes;
    const char *advice = run->job->request.read.ignore_orientation
                             ? "if the boxes follow the rotation, leave out --no-auto-orient"
                             : "if the boxes ignore the rotation, add --no-auto-orient";
    if (!failed(report) && box_source_prepare_writing(source, advice, report) &&
        check_rects_out(run, out->path, out->format, report) &&
        moved_boxes_open(&out->moved, run, out->path, report))
        prepare_set(out, source, report);
}

Collector *rects_out_open(RunOutputs *run, Report *report) {
    RectsOut *out = create(run, report);
    if (!out)
        return NULL;
    if (expand_shard(run->job, run->job->request.rects_out, "--rects-out", out->path, report) &&
        (out->format = box_format_of_output(out->path)) == BOXES_DETECT)
        fail_as(
            report, FAILURE_USAGE,
            "--rects-out takes a .json or .csv file, or a folder for YOLO files, not '%s'; end a folder's name with /",
            out->path);
    prepare(out, report);
    return &out->collector;
}

Collector *set_labels_open(RunOutputs *run, Report *report) {
    RectsOut *out = create(run, report);
    if (!out)
        return NULL;
    out->format = BOXES_YOLO;
    out->set.omits_class_names = true;
    path_in_set(run, "labels/", out->path, report);
    prepare(out, report);
    return &out->collector;
}
