#include "run/runner.h"

#include "base/resources.h"
#include "commands/box_options.h"
#include "cpu/runtime.h"
#include "inputs/archive_input.h"
#include "inputs/pages.h"
#include "outputs/outputs.h"
#include "run/binary_masks.h"
#include "run/feed.h"
#include "run/lanes.h"

enum {
    // A smaller image is done sooner whole, and on the GPU as part of a batch.
    MAX_WHOLE_BYTES = 256 << 20,
    // Results that wait for their turn in a tar or a stack may hold this much.
    MAX_WAITING_BYTES = 128 << 20,
};

static bool show_inputs_to_commands(const Job *job, const InputList *inputs, Report *report) {
    bool is_wanted = job->has_own_carried_boxes;
    for (size_t i = 0; i < job->command_count; i++)
        is_wanted |= job->commands[i].command->survey != NULL;
    InputName *names = is_wanted ? array_of_zeros(inputs->count, sizeof *names, report) : NULL;
    // A folder that could not be listed is reported later, and must not be blamed for lacking
    // boxes.
    size_t count = 0;
    for (size_t i = 0; names && i < inputs->count; i++)
        if (!inputs->items[i].folder_error)
            names[count++] = input_name(&inputs->items[i]);
    for (size_t i = 0; i < job->command_count && !failed(report); i++)
        if (job->commands[i].command->survey)
            job->commands[i].command->survey(job->commands[i].settings, names, count, report);
    if (job->has_own_carried_boxes && !failed(report))
        box_source_survey(job->carried_boxes, names, count, report);
    free(names);
    return !failed(report);
}

// Boxes are matched with all images at once, so the members of archives are listed for that.
static bool survey_inputs(Run *run, Report *report) {
    RunOutputs *outputs = &run->outputs;
    if (!outputs->has_archives || !run->job->declared.boxes.first)
        return show_inputs_to_commands(run->job, &outputs->inputs, report);
    InputList images = {0};
    if (list_images(run->job, &run->gathered, &outputs->inputs, &images, report))
        show_inputs_to_commands(run->job, &images, report);
    input_list_release(&images);
    return !failed(report);
}

static SlideWork slide_work(Run *run) {
    const Request *request = &run->job->request;
    bool has_mpp = run->job->declared.inputs.needs_pixel_size;
    return (SlideWork){.chooses_level = request->level_choice == LEVEL_AUTO ||
                                        (request->level_choice == LEVEL_NOT_GIVEN && has_mpp),
                       .counts_in_full_pixels = has_mpp || request->level,
                       .maps_tissue = run->job->declared.inputs.needs_tissue,
                       .thumbnail_turn = &run->thumbnail_turn};
}

bool run_open_flows(Run *run, size_t max_whole_bytes, Report *report) {
    const Job *job = run->job;
    const Request *request = &job->request;
    run->flow =
        (Flow){.steps = job->steps,
               .step_count = job->step_count,
               .made_size = job->declared.inputs.made_size,
               .tiling = job_layout(job) == LAYOUT_FILES ? NULL : &job->declared.results.tiling,
               .slides = slide_work(run),
               .keeps_frames = request->keeps_results,
               .is_stacked = request->packing == PACKING_STACK,
               .format = run->outputs.naming.format,
               .keeps_format = job->declared.results.keeps_format,
               .keeps_palettes = job_last_command(job)->operation && !request->keeps_results,
               .write = request->write,
               .background = request->background,
               .cpu_backend = cpu_best_backend(),
               .threads = thread_pool_create(request->threads),
               .max_whole_bytes = min_size(MAX_WHOLE_BYTES, max_whole_bytes),
               .strip_rows = request->strip_rows,
               .verifies = request->verify,
               .times_stages = request->times_stages,
               .is_cancelled = &run->context->is_cancelled,
               .advance = run->observer->advance,
               .advance_context = run->observer->context};
    return (run->flow.threads || fail_out_of_memory(report)) &&
           (!request->masks || mask_flow_open(&run->mask_flow, job, &run->flow, report)) &&
           device_chooser_begin(&run->chooser, report);
}

static bool prepare_lanes(Run *run, Report *report) {
    const Request *request = &run->job->request;
    Footprint limit = request->max_memory
                          ? (Footprint){request->max_memory, request->max_memory}
                          : (Footprint){usable_share(host_free_memory(SYSTEM_ROOT)), SIZE_MAX};
    size_t max_waiting_bytes = request->packing ? min_size(limit.host / 8, MAX_WAITING_BYTES) : 0;
    limit.host -= max_waiting_bytes;
    budget_open(&run->budget, limit);
    if (!(run->feed = feed_create(run, max_waiting_bytes)))
        return fail_out_of_memory(report);
    run->expected_count = feed_expected_count(run->feed);
    const Input *first = run->outputs.inputs.items;
    if (run->outputs.count == 1 && !first->is_archive && first->path)
        device_chooser_note_only_input(&run->chooser, first->path);
    run->observer->begin(run->observer->context, run->outputs.count, run->expected_count);
    return run_open_flows(run, request->max_memory ? request->max_memory / 2 : SIZE_MAX, report);
}

static void conclude(Run *run, Report *report) {
    const Job *job = run->job;
    if (run->context->is_cancelled) {
        fail_as(report, FAILURE_CANCELLED, "the job was cancelled");
        return;
    }
    if (run->lacks_memory) {
        fail_out_of_memory(report);
        return;
    }
    if (!device_chooser_end(&run->chooser, report))
        return;
    outputs_finish(&run->outputs, report);
    const Pack *pack = run->outputs.pack;
    for (uint32_t i = 0; pack && i < names_count(&pack->written); i++)
        run->observer->announce(run->observer->context, names_text(&pack->written, i).start);
    // An archive that is skipped, or is another shard's, is not searched.
    if (!job->request.packing || (!job->request.skip_existing && job->request.shard_count == 1))
        check_members_found(&run->gathered, report);
    if (job->has_own_carried_boxes)
        box_source_conclude(job->carried_boxes, report);
    for (size_t i = 0; i < job->command_count; i++)
        if (job->commands[i].command->conclude)
            job->commands[i].command->conclude(job->commands[i].settings, report);
}

bool run_open(Run *run, Context *context, const Job *job, const Observer *observer,
              Report *report) {
    *run = (Run){.context = context,
                 .job = job,
                 .observer = observer,
                 .long_list_turn = PTHREAD_MUTEX_INITIALIZER,
                 .thumbnail_turn = PTHREAD_MUTEX_INITIALIZER};
    if (outputs_open(&run->outputs, job, &context->temporaries, report))
        device_chooser_open(&run->chooser, &job->request, &context->gpu_start, &run->budget);
    return !failed(report);
}

bool run_list_inputs(Run *run, Report *report) {
    const Job *job = run->job;
    RunOutputs *outputs = &run->outputs;
    return gather_inputs(job, &outputs->inputs, &run->gathered, report) &&
           outputs_select_inputs(outputs, report) && survey_inputs(run, report) &&
           list_pages(job, &outputs->inputs, report) &&
           (!job->request.masks ||
            mask_folder_open(&run->mask_folder, job, &outputs->inputs, report)) &&
           check_masks_are_not_binary(run, report) && outputs_begin(outputs, report);
}

void run_close(Run *run) {
    thread_pool_destroy(run->flow.threads);
    feed_destroy(run->feed);
    gathered_release(&run->gathered);
    mask_flow_close(&run->mask_flow);
    mask_folder_close(&run->mask_folder);
    outputs_close(&run->outputs);
}

bool run_job(Context *context, const Job *job, const Observer *observer, Report *report) {
    Run run;
    if (run_open(&run, context, job, observer, report) && run_list_inputs(&run, report) &&
        prepare_lanes(&run, report)) {
        run_lanes(&run);
        conclude(&run, report);
    }
    run_close(&run);
    return !failed(report);
}
