#include "outputs/sinks/box_files.h"
#include "outputs/sinks/collectors.h"
#include "rects/formats/write.h"

typedef struct {
    Collector collector;
    RunOutputs *run;
    BoxFormat format;
    Names names; // These are the images' names, if those start with their splits.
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
    SizedInput *input = &((BoxOutput *)collector)->inputs[outcome->index];
    input->shape = outcome->piece->whole.input.whole;
    input->scan_corner = outcome->piece->slide.scan_corner;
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
    if (is_collected && !failed(report))
        box_set_tell_of_numbering(&set);
    box_set_release(&set);
}

static void release(Collector *collector) {
    names_release(&((BoxOutput *)collector)->names);
}

static bool has_several_splits(const Input *inputs, size_t count) {
    return count && inputs[0].split != inputs[count - 1].split;
}

// YOLO's files go into a folder for each split, as in a set that is made from a data.yaml.
static void name_by_split(BoxOutput *output, const Input *inputs, size_t count, Report *report) {
    uint32_t *numbers = array_of_zeros(count, sizeof *numbers, report);
    for (size_t i = 0; i < count && !failed(report); i++) {
        char name[PATH_MAX + 8];
        snprintf(name, sizeof name, "%s/%s", split_names[inputs[i].split],
                 input_name(&inputs[i]).relative_path);
        numbers[i] = names_add(&output->names, span_of(name), report);
    }
    for (size_t i = 0; i < count && !failed(report); i++)
        output->inputs[i].name.relative_path = names_text(&output->names, numbers[i]).start;
    free(numbers);
}

// In COCO and CSV a name must lead to its image, so it starts where the paths of the splits part.
static void name_below_shared_folder(BoxOutput *output, const Input *inputs, size_t count) {
    size_t shared = shared_folder_of(inputs, count);
    for (size_t i = 0; i < count; i++)
        output->inputs[i].name.relative_path = inputs[i].path + shared;
}

Collector *box_output_open(RunOutputs *outputs, Report *report) {
    const Job *job = outputs->job;
    const char *path = job->declared.boxes.output;
    BoxFormat format = job->declared.boxes.output_format;
    if (!(is_standard_stream(path) || check_box_files(path, format, &outputs->store, report)))
        return NULL;
    if (job->request.operand_count && !outputs->count)
        fail_at(report, job->request.operands[0], 0, "there are no images, so nothing was written");
    BoxOutput *output =
        array_of_zeros(1, sizeof *output + outputs->count * sizeof(SizedInput), report);
    if (!output)
        return NULL;
    *output = (BoxOutput){.collector = {.add = add, .finish = finish, .release = release},
                          .run = outputs,
                          .format = format};
    const Input *inputs = outputs->inputs.items;
    for (size_t i = 0; i < outputs->count; i++)
        output->inputs[i].name = input_name(&inputs[i]);
    if (has_several_splits(inputs, outputs->count) && format == BOXES_YOLO)
        name_by_split(output, inputs, outputs->count, report);
    else if (has_several_splits(inputs, outputs->count))
        name_below_shared_folder(output, inputs, outputs->count);
    return &output->collector;
}
