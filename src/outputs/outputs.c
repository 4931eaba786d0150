#include "outputs/outputs.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

#include "base/file.h"
#include "outputs/format_options.h"
#include "outputs/names/selection.h"
#include "outputs/sinks/box_files.h"
#include "outputs/sinks/collectors.h"

static bool writes_images(const RunOutputs *outputs) {
    return job_gives_images(outputs->job) && !outputs->job->request.keeps_results;
}

static bool check_masks_out(RunOutputs *outputs, Report *report) {
    const Request *request = &outputs->job->request;
    if (request->packing)
        return true;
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
    return (!writes_images(outputs) ||
            (naming_open(&outputs->naming, job, report) &&
             (!job->request.masks || check_masks_out(outputs, report)))) &&
           check_format_options(job, outputs->naming.format, report);
}

static bool check_names_suit_inputs(const RunOutputs *outputs, Report *report) {
    const Naming *naming = &outputs->naming;
    for (const Input *input = outputs->inputs.items;
         input < outputs->inputs.items + outputs->inputs.count; input++) {
        if (naming->has_archive && !input->is_archive)
            return fail_as(
                report, FAILURE_USAGE,
                "-o has {archive}, but %s is not an archive; write one tar, or a series with {part}",
                input->path ? input->path : "a new image");
        if (input->is_archive && !naming->has_stem)
            return fail_as(
                report, FAILURE_USAGE,
                "%s holds many images; give -o a folder, a .tar, or a template with {stem}",
                input->path);
    }
    return true;
}

// A new name without an extension is far more often meant for a folder than for an image.
static bool check_output_is_no_bare_name(const RunOutputs *outputs, Report *report) {
    const Job *job = outputs->job;
    const char *output = job->request.output;
    if (!output || outputs->naming.format || outputs->naming.has_stem || strchr(output, '{') ||
        job_layout(job) != LAYOUT_FILES || *path_extension(output) || !is_missing(output))
        return true;
    if (job->declared.inputs.made_size.width)
        return fail_as(
            report, FAILURE_USAGE,
            "-o %s names no format; use '-o %s.png' or another extension, or add --format", output,
            output);
    return fail_as(
        report, FAILURE_USAGE,
        "-o %s names neither a folder nor a format; for a folder, use '-o %s/', and for a file, add an extension or --format",
        output, output);
}

bool outputs_select_inputs(RunOutputs *outputs, Report *report) {
    outputs->has_archives = has_archives(&outputs->inputs);
    outputs->claims.advice =
        outputs->has_archives
            ? "put {archive} in -o if they are in different archives, and otherwise rename one"
            : "make {class} a folder in -o, and put _ between fields";
    if (!writes_images(outputs))
        return true;
    if (!check_names_suit_inputs(outputs, report))
        return false;
    mark_inputs_in_place(&outputs->naming, &outputs->inputs);
    return select_inputs(outputs->job, &outputs->naming, &outputs->inputs, &outputs->spared,
                         report) &&
           check_output_is_no_bare_name(outputs, report) &&
           check_format_options_suit_inputs(outputs, report);
}

// Outputs that follow their inputs' folders are taken to lie on the first one's file system.
static bool probe_file_system(RunOutputs *outputs, Report *report) {
    const Naming *naming = &outputs->naming;
    TileLayout layout = job_layout(outputs->job);
    char path[PATH_MAX] = "", folder[PATH_MAX];
    if (outputs->job->request.dry_run || naming->is_stream || !outputs->count)
        return true;
    if (naming->pack_length)
        return !naming_expand_pack(naming, outputs->inputs.items, path) ||
               store_probe(&outputs->store, path, false, true, report);
    naming_expand(naming, outputs->inputs.items, NULL, "", path);
    return store_probe(&outputs->store, *naming->folder ? naming->folder : folder_of(path, folder),
                       layout != LAYOUT_FILES && layout != LAYOUT_COG, false, report);
}

static void add_collector(RunOutputs *outputs, CollectorOpener open, Report *report) {
    Collector *collector = failed(report) ? NULL : open(outputs, report);
    if (collector)
        outputs->collectors[outputs->collector_count++] = collector;
}

// Returns a checksum of an archive's size and its first bytes. A pipe is not read for that.
static uint32_t checksum_of_archive(const char *path) {
    struct stat status;
    uint8_t start[32 << 10];
    if (is_standard_stream(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    ssize_t size = read_fully(descriptor, start, sizeof start, 0);
    close(descriptor);
    return libdeflate_crc32((uint32_t)status.st_size, start, size < 0 ? 0 : (size_t)size);
}

// The pack takes the results of `count` inputs from `first` on. Its checksum has their names, and
// the checksums of those that are archives, but not their folders, so that a set may be moved.
static Pack *open_pack(RunOutputs *outputs, size_t first, size_t count, Report *report) {
    const Request *request = &outputs->job->request;
    const Input *inputs = outputs->inputs.items;
    Pack model = {.request = request,
                  .store = &outputs->store,
                  .checksum = request->checksum,
                  .joins_archives = outputs->has_archives && request->packing != PACKING_BY_ARCHIVE,
                  .waiting.input = first,
                  .waiting_bytes = &outputs->waiting_bytes};
    for (size_t i = first; i < first + count; i++) {
        char resolved[PATH_MAX];
        uint32_t contents = inputs[i].is_archive ? checksum_of_archive(inputs[i].path) : 0;
        model.checksum = (uint32_t)(31 * (uint64_t)model.checksum +
                                    path_hash(input_name(&inputs[i]).relative_path) + contents);
        if (request->packing == PACKING_BY_ARCHIVE)
            model.origin = (ArchiveOrigin){
                .path = (uint32_t)path_hash(resolve_path(inputs[i].path, resolved)) | 1,
                .contents = contents};
    }
    if (naming_expand_pack(&outputs->naming, count ? &inputs[first] : NULL, model.path))
        return pack_open(&model, report);
    fail(report, "the output's path is too long");
    return NULL;
}

Pack *outputs_open_pack_of(RunOutputs *outputs, size_t archive, Report *report) {
    return open_pack(outputs, archive, 1, report);
}

bool outputs_begin(RunOutputs *outputs, Report *report) {
    const Job *job = outputs->job;
    Input *inputs = outputs->inputs.items;
    for (size_t i = 0; i < outputs->inputs.count; i++)
        if (is_in_shard(job, &inputs[i])) {
            Input taken = inputs[i];
            inputs[i] = inputs[outputs->count];
            inputs[outputs->count++] = taken;
            outputs->image_count += taken.is_archive ? max_size(taken.image_count, 1) : 1;
        }
    if (job->request.packing && job->request.packing != PACKING_BY_ARCHIVE)
        outputs->pack = open_pack(outputs, 0, outputs->count, report);
    // Runs with --skip-existing may share their inputs by seeing each other's results.
    outputs->has_empty_folder = *outputs->naming.folder && !job->request.skip_existing &&
                                is_surely_empty(outputs->naming.folder);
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
    warn_of_idle_format_options(outputs);
    if (outputs->job->request.dry_run)
        return;
    if (outputs->pack)
        pack_commit(outputs->pack, report);
    // Nothing describes the results of a pack that has not been written.
    for (size_t i = 0;
         i < outputs->collector_count && !(outputs->pack && failed(&outputs->pack->report)); i++)
        outputs->collectors[i]->finish(outputs->collectors[i], report);
}

void outputs_close(RunOutputs *outputs) {
    for (size_t i = 0; i < outputs->collector_count; i++) {
        if (outputs->collectors[i]->release)
            outputs->collectors[i]->release(outputs->collectors[i]);
        free(outputs->collectors[i]);
    }
    pack_close(outputs->pack);
    name_claims_release(&outputs->claims);
    guard_close(&outputs->store.guard);
    input_list_release(&outputs->inputs);
    input_list_release(&outputs->spared);
}
