#include "outputs/outputs.h"

#include "outputs/names/selection.h"
#include "outputs/sinks/box_files.h"
#include "outputs/sinks/collectors.h"

static bool writes_images(const RunOutputs *outputs) {
    return job_gives_images(outputs->job);
}

static bool check_masks_out(RunOutputs *outputs, Report *report) {
    const Request *request = &outputs->job->request;
    if (outputs->naming.is_stream)
        return fail_as(report, FAILURE_USAGE,
                       "masks are named after their results, so give -o a file or a folder");
    if (lies_at_or_below(request->masks_out, request->masks))
        return fail_as(
            report, FAILURE_USAGE,
            "--masks-out would write among the masks that are read; give it another folder");
    // Neither folder need exist yet, so a file's path in each is resolved.
    char path[PATH_MAX], mask[PATH_MAX], result[PATH_MAX];
    if (!label_path(request->masks_out, span_of("a"), path, report))
        return false;
    resolve_folder_of(&(FolderResolver){0}, path, mask);
    if (!label_path(*outputs->naming.folder ? outputs->naming.folder : ".", span_of("a"), path,
                    report))
        return false;
    outputs->masks_lie_beside_results =
        strcmp(mask, resolve_folder_of(&(FolderResolver){0}, path, result)) == 0;
    return true;
}

bool outputs_open(RunOutputs *outputs, const Job *job, Temporaries *temporaries, Report *report) {
    *outputs = (RunOutputs){.job = job,
                            .claims.lock = PTHREAD_MUTEX_INITIALIZER,
                            .store.temporaries = temporaries,
                            .sidecar_folders.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    guard_open(&outputs->store.guard, job, &outputs->inputs, &outputs->spared);
    return !writes_images(outputs) || (naming_open(&outputs->naming, job, report) &&
                                       (!job->request.masks || check_masks_out(outputs, report)));
}

bool outputs_select_inputs(RunOutputs *outputs, Report *report) {
    if (!writes_images(outputs))
        return true;
    mark_inputs_in_place(&outputs->naming, &outputs->inputs);
    return select_inputs(outputs->job, &outputs->naming, &outputs->inputs, &outputs->spared,
                         report);
}

// Outputs that follow their inputs' folders are taken to lie on the first one's file system.
static bool probe_file_system(RunOutputs *outputs, Report *report) {
    const Naming *naming = &outputs->naming;
    TileLayout layout = job_layout(outputs->job);
    char path[PATH_MAX], folder[PATH_MAX];
    return outputs->job->request.dry_run || naming->is_stream || !outputs->count ||
           !naming_expand(naming, outputs->inputs.items, NULL, "", path) ||
           store_probe(&outputs->store, *naming->folder ? naming->folder : folder_of(path, folder),
                       layout != LAYOUT_FILES && layout != LAYOUT_COG, false, report);
}

static void add_collector(RunOutputs *outputs, CollectorOpener open, Report *report) {
    Collector *collector = failed(report) ? NULL : open(outputs, report);
    if (collector)
        outputs->collectors[outputs->collector_count++] = collector;
}

bool outputs_begin(RunOutputs *outputs, Report *report) {
    const Job *job = outputs->job;
    Input *inputs = outputs->inputs.items;
    for (size_t i = 0; i < outputs->inputs.count; i++)
        if (is_in_shard(job, &inputs[i])) {
            Input taken = inputs[i];
            inputs[i] = inputs[outputs->count];
            inputs[outputs->count++] = taken;
        }
    if (writes_images(outputs) && probe_file_system(outputs, report))
        add_collector(outputs, leftovers_open, report);
    if (job->request.rects_out)
        add_collector(outputs, rects_out_open, report);
    if (job->exported_set) {
        add_collector(outputs, set_labels_open, report);
        add_collector(outputs, set_description_open, report);
    }
    if (job->declared.results.has_gallery)
        add_collector(outputs, gallery_open, report);
    if (job->declared.results.summary_path)
        add_collector(outputs, summary_file_open, report);
    if (job->declared.boxes.output)
        add_collector(outputs, box_output_open, report);
    return !failed(report);
}

void outputs_add(RunOutputs *outputs, const Outcome *outcome) {
    for (size_t i = 0; i < outputs->collector_count && !failed(&outcome->report); i++)
        if (outputs->collectors[i]->add)
            outputs->collectors[i]->add(outputs->collectors[i], outcome);
}

void outputs_finish(RunOutputs *outputs, Report *report) {
    for (size_t i = 0; i < outputs->collector_count && !outputs->job->request.dry_run; i++)
        outputs->collectors[i]->finish(outputs->collectors[i], report);
}

void outputs_close(RunOutputs *outputs) {
    for (size_t i = 0; i < outputs->collector_count; i++) {
        if (outputs->collectors[i]->release)
            outputs->collectors[i]->release(outputs->collectors[i]);
        free(outputs->collectors[i]);
    }
    name_claims_release(&outputs->claims);
    guard_close(&outputs->store.guard);
    input_list_release(&outputs->inputs);
    input_list_release(&outputs->spared);
}
