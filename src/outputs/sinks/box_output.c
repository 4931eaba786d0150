#include "outputs/sinks/box_files.h"
#include "outputs/sinks/collectors.h"
#include "rects/formats/write.h"

typedef struct {
    Collector collector;
    RunOutputs *run;
    BoxFormat format;
    SizedInput inputs[];
} BoxOutput;

static bool check_for_yolo(const BoxSet *set, Report *report) {
    for (const SetImage *image = set->images.items; image < set->images.items + set->images.count;
         image++) {
        const char *name = names_text(&set->names, image->name).start;
        if (!*name || (image->box_count && !(image->width && image->height)))
            return fail_as(report, FAILURE_USAGE,
                           "YOLO needs the name and size of %s; give the images with --images DIR",
                           *name ? name : "each image");
    }
    return true;
}

static void add(Collector *collector, const Outcome *outcome) {
    ((BoxOutput *)collector)->inputs[outcome->index].shape = outcome->piece->whole.input.whole;
}

static void finish(Collector *collector, Report *report) {
    BoxOutput *output = (BoxOutput *)collector;
    const Job *job = output->run->job;
    const char *path = job->declared.boxes.output;
    BoxSet set = {.omits_shapes = job->request.omits_shapes};
    aim_box_set(&set, path, output->format);
    bool is_collected = job->commands->command->collect_boxes(
        job->commands->settings, output->inputs, output->run->count, &set, report);
    if (is_collected && is_standard_stream(path))
        write_boxes(&set, stdout, report);
    else if (is_collected && (output->format != BOXES_YOLO || check_for_yolo(&set, report)))
        write_box_files(
            &set,
            job->declared.boxes.has_several_sources ? NULL : &job->declared.boxes.first->catalogue,
            path, &output->run->store, report);
    box_set_release(&set);
}

// The splits of a data set may hold the same names, and so may the folders or lists of one split.
static bool need_whole_paths(const InputList *inputs, Report *report) {
    Names names = {0};
    bool is_needed = false;
    for (uint32_t i = 0; i < inputs->count && inputs->items[i].path && !is_needed; i++)
        is_needed =
            inputs->items[i].split != inputs->items[0].split ||
            names_add(&names, span_of(input_name(&inputs->items[i]).relative_path), report) != i;
    names_release(&names);
    return is_needed;
}

Collector *box_output_open(RunOutputs *outputs, Report *report) {
    const Job *job = outputs->job;
    const char *path = job->declared.boxes.output;
    BoxFormat format = job->declared.boxes.output_format;
    if (!(is_standard_stream(path) || check_box_files(path, format, &outputs->store, report)))
        return NULL;
    if (job->request.operand_count && !outputs->count)
        fail_at(report, job->request.operands[0], 0, "no images, so nothing was written");
    BoxOutput *output =
        array_of_zeros(1, sizeof *output + outputs->count * sizeof(SizedInput), report);
    if (!output)
        return NULL;
    *output =
        (BoxOutput){.collector = {.add = add, .finish = finish}, .run = outputs, .format = format};
    bool has_whole_paths = need_whole_paths(&outputs->inputs, report);
    for (size_t i = 0; i < outputs->count; i++) {
        InputName name = input_name(&outputs->inputs.items[i]);
        output->inputs[i].name = has_whole_paths ? (InputName){name.path, name.path} : name;
    }
    return &output->collector;
}
