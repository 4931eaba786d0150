#include "run/outputs.h"

#include <stdlib.h>
#include <string.h>

#include "run/paths.h"

static bool add_output(const Naming *naming, const Input *input, const Result *result,
                       Format format, Outcome *outcome) {
    char level[16], path[PATH_MAX];
    snprintf(level, sizeof level, "%d", result->level);
    if (!naming_expand(naming, input, level, format_name(format), path))
        return fail(&outcome->report, "the output's path is too long");
    warn_if_extension_misleads(path_extension(path), result->image.shape, &outcome->report);
    Output output = {strdup(path), result->image.shape, result->level};
    if (!output.path)
        return fail_out_of_memory(&outcome->report);
    outcome->outputs[outcome->output_count++] = output;
    return true;
}

static bool is_replaced_already(const Input *input, Outcome *outcome) {
    if (!input->is_alias ||
        strcmp(path_extension(outcome->outputs[0].path), path_extension(input->path)) != 0)
        return false;
    add_warning(&outcome->report, "skipped, since a link makes it one file with an earlier input");
    return true;
}

bool plan_outputs(Run *run, const Input *input, const Task *task, Format format, Outcome *outcome,
                  Occupant occupants[MAX_RESULTS]) {
    Report *report = &outcome->report;
    if (run->naming.is_stream && task->result_count > 1)
        return fail_as(report, FAILURE_USAGE,
                       "-o %s takes one result, but there are %zu; give -o a file or a folder",
                       run->job->output, task->result_count);
    memcpy(outcome->places, task->places, task->place_count * sizeof(Place));
    outcome->place_count = task->place_count;

    bool all_exist = task->result_count > 0 && !run->naming.is_stream;
    for (size_t i = 0; i < task->result_count; i++) {
        if (!add_output(&run->naming, input, &task->results[i], format, outcome))
            return false;
        occupants[i] = occupant_of(outcome->outputs[i].path);
        all_exist = all_exist && occupants[i].exists && !S_ISDIR(occupants[i].status.st_mode);
    }
    outcome->skipped =
        all_exist && (run->job->skip_existing || is_replaced_already(input, outcome));
    for (size_t i = 0; i < task->result_count && !outcome->skipped; i++)
        if (!check_occupant(&run->guard, outcome->outputs[i].path, &occupants[i], report))
            return false;
    return true;
}

void forget_outputs(Outcome *outcome) {
    while (outcome->output_count)
        free(outcome->outputs[--outcome->output_count].path);
    outcome->place_count = 0;
}
