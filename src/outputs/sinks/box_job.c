#include "outputs/sinks/box_job.h"

#include "base/file.h"
#include "base/log.h"
#include "base/paths.h"
#include "codec/source.h"
#include "ops/box_source.h"
#include "outputs/sinks/box_files.h"
#include "rects/formats/write.h"

static BoxFormat choose_format(const BoxOutput *output, Report *report) {
    bool is_stream = is_standard_stream(output->path);
    BoxFormat by_name = is_stream ? BOXES_CSV : box_format_of_output(output->path);
    BoxFormat format = output->format == BOXES_DETECT ? by_name : (BoxFormat)output->format;
    if (format != BOXES_DETECT && format != BOXES_CSV && output->groups_by_default)
        fail_as(report, FAILURE_USAGE,
                "grouping by default would drop every lone box from the %s output; add "
                "--nms 1 --shapes to keep all boxes and shapes, --nms 0.5 to drop duplicates, or "
                "--min-neighbors 1 to merge clusters and drop the rest",
                format == BOXES_COCO ? "COCO" : "YOLO");
    else if (format == BOXES_DETECT)
        fail_as(report, FAILURE_USAGE,
                "'%s' is no .json or .csv file and no folder; choose a format with --to",
                output->path);
    else if (format == BOXES_YOLO && by_name != BOXES_YOLO)
        fail_as(report, FAILURE_USAGE, "YOLO has a file for each image; give -o a folder");
    else if (!is_stream && format != by_name && by_name != BOXES_DETECT && by_name != BOXES_YOLO)
        fail_as(report, FAILURE_USAGE, "--to contradicts the extension of '%s'; drop one of them",
                output->path);
    return format;
}

static Shape size_of_image(const Input *input) {
    Report report = {0};
    FileBuffer file = {0};
    Source source;
    Shape shape = {0};
    if (input->folder_error)
        fail(&report, "cannot list this folder: %s", strerror(input->folder_error));
    else if (file_map(&file, input->path, &report) &&
             source_open(&source, file.bytes, &(ReadOptions){.max_pixels = UINT64_MAX}, &report))
        shape = source_upright_shape(&source);
    if (failed(&report))
        log_about(LOG_ERROR, input->path, "%s", report.cause);
    file_release(&file);
    return shape;
}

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

static void write_set(const BoxSet *set, const char *path, BoxFormat format, Guard *guard,
                      Report *report) {
    if (is_standard_stream(path))
        (void)(write_boxes(set, format, stdout) || fail_out_of_memory(report));
    else if (format != BOXES_YOLO || check_for_yolo(set, report))
        write_box_files(set, &guard->job->invocation.boxes->catalogue, path, format, guard, report);
}

// The splits of a data set may hold the same names, and so may the folders or lists of one split.
static bool need_whole_paths(const InputList *inputs, Report *report) {
    Names names = {0};
    bool is_needed = false;
    for (uint32_t i = 0; i < inputs->count && !is_needed; i++)
        is_needed = inputs->items[i].split != inputs->items[0].split ||
                    names_add(&names, span_of(input_relative_path(&inputs->items[i])), report) != i;
    names_release(&names);
    return is_needed;
}

bool run_box_job(Job *job, Report *report) {
    const Invocation *invocation = &job->invocation;
    const char *path = invocation->box_output.path;
    job->force = invocation->box_output.force;
    InputList inputs = {0}, none = {0};
    SizedInput *sized = NULL;
    BoxSet set = {0};
    Guard guard;
    guard_open(&guard, job, &inputs, &none);
    BoxFormat format = choose_format(&invocation->box_output, report);
    if (!failed(report) &&
        (!(invocation->operand_count || invocation->data_set) ||
         gather_inputs(job, &inputs, report)) &&
        (is_standard_stream(path) || check_box_files(path, format, &guard, report)))
        sized = array_of_zeros(inputs.count, sizeof *sized, report);
    if (sized && invocation->operand_count && !inputs.count)
        fail_at(report, invocation->operands[0], 0, "no images, so nothing was written");
    bool has_whole_paths = sized && need_whole_paths(&inputs, report);
    for (size_t i = 0; sized && i < inputs.count; i++) {
        const Input *input = &inputs.items[i];
        sized[i] =
            (SizedInput){{input->path, has_whole_paths ? input->path : input_relative_path(input)},
                         size_of_image(input)};
    }
    if (!failed(report) &&
        job->command->collect_boxes(job->steps->settings, sized, inputs.count, &set, report))
        write_set(&set, path, format, &guard, report);
    box_set_release(&set);
    free(sized);
    guard_close(&guard);
    input_list_release(&inputs);
    return !failed(report);
}
