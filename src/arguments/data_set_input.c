#include "arguments/data_set_input.h"

#include "commands/box_options.h"

static const char *find_data_set(const Request *request) {
    for (size_t i = 0; i < request->operand_count; i++)
        if (is_data_set_file(request->operands[i]))
            return request->operands[i];
    return NULL;
}

static bool names_a_folder(const char *output) {
    return is_folder(output) ||
           (!strchr(output, '{') && !*path_extension(output) && !is_standard_stream(output));
}

bool take_data_set(CommonOptions *common, Job *job, Report *report) {
    Request *request = &job->request;
    const char *path = find_data_set(request);
    if (!check_split(common->split, path != NULL, report) || !path)
        return !failed(report);
    if (request->operand_count > 1 || request->files_from)
        return fail_as(report, FAILURE_USAGE,
                       "%s names all images of its set; give it no other inputs", path);
    if (common->rects)
        return fail_as(report, FAILURE_USAGE, "%s has labels of its own; leave out --rects", path);
    bool writes_images = job_gives_images(job) && !request->keeps_results;
    if (writes_images && !request->output)
        return fail_as(report, FAILURE_USAGE,
                       "a data set needs a place for its results; give -o a folder");

    BoxSource *labels = &common->carried;
    if (writes_images && !job->declared.boxes.cannot_follow && names_a_folder(request->output))
        job->exported_set = &labels->data_set;
    if (job->exported_set || request->rects_out || request->keeps_results) {
        job->carried_boxes = labels;
        job->has_own_carried_boxes = true;
    }
    labels->options.reads_shapes = true;
    labels->options.needs_listed_classes = job->exported_set;
    Invocation invocation = {.request = request, .declared = &job->declared};
    return box_source_open(labels, path, &invocation, report) &&
           box_source_take_inputs(labels, common->split, &invocation, report);
}
