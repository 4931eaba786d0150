#include "run/runner.h"

#include <malloc.h>
#include <stdlib.h>

#include "base/resources.h"
#include "cpu/runtime.h"
#include "outputs/files/destination.h"
#include "outputs/names/selection.h"
#include "outputs/pages/gallery.h"
#include "outputs/sinks/rects_out.h"
#include "run/lanes.h"

static bool show_inputs_to_steps(const Job *job, const InputList *inputs, Report *report) {
    bool is_wanted = job->owns_carried_boxes;
    for (size_t i = 0; i < job->step_count; i++)
        is_wanted |= job->steps[i].command->operation->survey != NULL;
    InputName *names = is_wanted ? array_of_zeros(inputs->count, sizeof *names, report) : NULL;
    for (size_t i = 0; names && i < inputs->count; i++)
        names[i] = (InputName){inputs->items[i].path, input_relative_path(&inputs->items[i])};
    for (const Step *step = job->steps; step < job->steps + job->step_count && !failed(report);
         step++)
        if (step->command->operation->survey)
            step->command->operation->survey(step->settings, names, inputs->count, report);
    if (job->owns_carried_boxes && !failed(report))
        box_source_survey(job->carried_boxes, names, inputs->count, report);
    free(names);
    return !failed(report);
}

static void conclude(Run *run, Report *report) {
    const Job *job = run->job;
    leftovers_warn(&run->leftovers, run->inputs.items, run->count, &run->guard, report);
    if (run->rects_out && !job->dry_run)
        rects_out_write(run->rects_out, report);
    if (run->gallery && !job->dry_run)
        gallery_write(run->gallery, report);
    if (job->owns_carried_boxes)
        box_source_conclude(job->carried_boxes, report);
    for (const Step *step = job->steps; step < job->steps + job->step_count; step++)
        if (step->command->operation->conclude)
            step->command->operation->conclude(step->settings, report);
}

static void move_shard_to_front(Run *run) {
    Input *inputs = run->inputs.items;
    for (size_t i = 0; i < run->inputs.count; i++)
        if (is_in_shard(run->job, &inputs[i])) {
            Input taken = inputs[i];
            inputs[i] = inputs[run->count];
            inputs[run->count++] = taken;
        }
}

static bool choose_inputs(Run *run, Report *report) {
    if (!gather_inputs(run->job, &run->inputs, report))
        return false;
    mark_inputs_in_place(&run->naming, &run->inputs);
    return select_inputs(run->job, &run->naming, &run->inputs, &run->spared, report);
}

// Outputs that follow their inputs' folders are taken to lie on one file system.
static bool probe_outputs(const Run *run, Report *report) {
    TileLayout layout = run->job->invocation.tiling.layout;
    char path[PATH_MAX];
    return run->job->dry_run || run->naming.is_stream || !run->inputs.count ||
           !naming_expand(&run->naming, run->inputs.items, NULL, "", path) ||
           destination_probe(*run->naming.folder ? run->naming.folder
                                                 : folder_of(path, (char[PATH_MAX]){0}),
                             layout != LAYOUT_FILES && layout != LAYOUT_COG, false, report);
}

static bool set_up_shard(Run *run, Report *report) {
    const Job *job = run->job;
    move_shard_to_front(run);
    Footprint limit = {job->max_memory, job->max_memory};
    if (!job->max_memory)
        limit = (Footprint){spare_share(host_free_memory(SYSTEM_ROOT)), SIZE_MAX};
    else // or malloc keeps for each thread what a codec has freed, outside the budget
        mallopt(M_MMAP_THRESHOLD, 256 << 10);
    budget_open(&run->budget, limit);
    run->flow =
        (Flow){.steps = job->steps,
               .step_count = job->step_count - (job->invocation.tiling.layout != LAYOUT_FILES),
               .made_size = job->invocation.made_size,
               .format = run->naming.format,
               .keeps_format = job->invocation.keeps_format,
               .strip_rows = job->strip_rows,
               .write = job->write,
               .background = job->invocation.background,
               .cpu_backend = cpu_best_backend(),
               .threads = thread_pool_create(job->threads),
               .verifies = job->verify,
               .times_stages = job->times_stages};
    return (run->flow.threads || fail_out_of_memory(report)) &&
           device_chooser_begin(&run->chooser, run->count, report);
}

bool run_job(const Job *job, const Observer *observer, Report *report) {
    Run run = {.job = job,
               .observer = observer,
               .claims.lock = PTHREAD_MUTEX_INITIALIZER,
               .long_list_turn = PTHREAD_MUTEX_INITIALIZER};
    guard_open(&run.guard, job, &run.inputs, &run.spared);
    if (naming_open(&run.naming, job, report) &&
        device_chooser_open(&run.chooser, job, &run.budget, report) &&
        choose_inputs(&run, report) && probe_outputs(&run, report) &&
        show_inputs_to_steps(job, &run.inputs, report) &&
        (!job->rects_out || (run.rects_out = rects_out_open(&run, report))) &&
        (!job->invocation.writes_gallery || (run.gallery = gallery_open(&run, report))) &&
        set_up_shard(&run, report)) {
        leftovers_open(&run.leftovers, job, &run.naming);
        observer->begin(observer->context, run.count);
        run_lanes(&run);
        conclude(&run, report);
    }
    device_chooser_close(&run.chooser);
    thread_pool_destroy(run.flow.threads);
    rects_out_close(run.rects_out);
    gallery_close(run.gallery);
    leftovers_close(&run.leftovers);
    name_claims_release(&run.claims);
    guard_close(&run.guard);
    input_list_release(&run.inputs);
    input_list_release(&run.spared);
    return !failed(report);
}
