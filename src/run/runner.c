#include "run/runner.h"

#include <malloc.h>
#include <stdlib.h>

#include "base/resources.h"
#include "cpu/runtime.h"
#include "run/lanes.h"
#include "run/selection.h"

static bool show_inputs_to_command(const Job *job, const InputList *inputs, Report *report) {
    if (!job->command->operation->survey)
        return true;
    InputName *names = calloc(inputs->count + 1, sizeof *names);
    if (!names)
        return fail_out_of_memory(report);
    for (size_t i = 0; i < inputs->count; i++)
        names[i] = (InputName){inputs->items[i].path, input_relative_path(&inputs->items[i])};
    bool surveyed = job->command->operation->survey(job->settings, names, inputs->count, report);
    free(names);
    return surveyed;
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

static bool set_up_shard(Run *run, Report *report) {
    const Job *job = run->job;
    move_shard_to_front(run);
    Footprint limit = {job->max_memory, job->max_memory};
    if (!job->max_memory)
        limit = (Footprint){spare_share(host_free_memory(SYSTEM_ROOT)), SIZE_MAX};
    else // or malloc keeps for each thread what a codec has freed, outside the budget
        mallopt(M_MMAP_THRESHOLD, 256 << 10);
    budget_open(&run->budget, limit);
    run->flow = (Flow){.operation = job->command->operation,
                       .settings = job->settings,
                       .format = run->naming.format,
                       .write = job->write,
                       .background = job->background.channels ? &job->background : NULL,
                       .cpu_backend = cpu_best_backend(),
                       .threads = thread_pool_create(job->threads),
                       .verifies = job->verify,
                       .times_stages = job->times_stages};
    return (run->flow.threads || fail_out_of_memory(report)) &&
           device_chooser_begin(&run->chooser, run->count, report);
}

bool run_job(const Job *job, const Observer *observer, Report *report) {
    Run run = {.job = job, .observer = observer};
    guard_open(&run.guard, job, &run.inputs, &run.spared);
    if (naming_open(&run.naming, job, report) &&
        device_chooser_open(&run.chooser, job, &run.budget, report) &&
        gather_inputs(job, &run.inputs, report) &&
        select_inputs(job, &run.naming, &run.inputs, &run.spared, report) &&
        show_inputs_to_command(job, &run.inputs, report) && set_up_shard(&run, report)) {
        observer->begin(observer->context, run.count);
        run_lanes(&run);
        if (job->command->operation->conclude)
            job->command->operation->conclude(job->settings, report);
    }
    device_chooser_close(&run.chooser);
    thread_pool_destroy(run.flow.threads);
    guard_close(&run.guard);
    input_list_release(&run.inputs);
    input_list_release(&run.spared);
    return !failed(report);
}
