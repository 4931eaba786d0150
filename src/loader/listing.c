#include "loader/listing.h"

#include <dirent.h>
#include <errno.h>

typedef struct {
    Listing *listing;
    Pipeline *pipeline;
    pthread_mutex_t lock;
    Report *report;
    bool has_met_failure;
} Counting;

static void note_fields(Listing *listing, FieldKinds kinds) {
    if (kinds.has_any && !listing->has_fields)
        listing->has_fields = true;
    if (kinds.has_label && !listing->has_label_fields)
        listing->has_label_fields = true;
}

// What is wrong with an archive is reported when it is read again, unless the system is to blame,
// or ranks would divide the epoch by a count that may be wrong.
static void count_images(void *context, size_t unit, size_t worker) {
    (void)worker;
    Counting *counting = context;
    const Run *run = &counting->pipeline->run;
    const Input *input = &counting->listing->units->items[unit];
    counting->listing->first_image[unit] = 1;
    if (!input->is_archive)
        return;
    ArchiveInput images = {.job = run->job,
                           .gathered = &run->gathered,
                           .archive = input,
                           .reader = {.only_lists = true, .max_member_bytes = MAX_MEMBER_BYTES}};
    Report own = {0};
    const Member *image;
    if (is_read_only_once(input))
        fail_as(
            blame_system(&own), FAILURE_USAGE,
            "a loader reads an archive in each epoch, so it cannot take a pipe; save it to a file");
    else if (archive_input_open(&images, &own))
        while (!counting->pipeline->queue.is_halted && (image = next_image(&images, &own)))
            note_fields(counting->listing, field_kinds_of(images.sample, image));
    counting->listing->first_image[unit] = images.image_count;
    archive_input_close(&images);
    const PipelineSettings *settings = &counting->pipeline->settings;
    if (!failed(&own))
        return;
    pthread_mutex_lock(&counting->lock);
    counting->has_met_failure = true;
    if (own.blames_system || (settings->has_ranks && !settings->skips_errors))
        report_merge(counting->report, &own, input->path);
    pthread_mutex_unlock(&counting->lock);
}

// Returns the class folder of a file that was found below one, or else an empty text.
static Span class_of(const Input *input) {
    const char *name = input->path + input->relative_offset, *slash = strchr(name, '/');
    return input->is_named || input->folder_error || !slash ? (Span){name, 0}
                                                            : span_between(name, slash);
}

// A class without images keeps its number, so that the splits of a set agree.
static void add_folders_in(const char *path, Names *found, Report *report) {
    DIR *folder = opendir(path);
    if (!folder && errno != ENOTDIR && errno != ENOENT && errno != EACCES)
        fail_at(report, path, 0, "cannot list this folder: %m");
    for (const struct dirent *entry; folder && !failed(report) && (entry = readdir(folder));) {
        char inner[PATH_MAX];
        if (entry->d_name[0] != '.' && entry->d_type != DT_REG &&
            snprintf(inner, sizeof inner, "%s/%s", path, entry->d_name) < PATH_MAX &&
            is_folder(inner))
            names_add(found, span_of(entry->d_name), report);
    }
    if (folder)
        closedir(folder);
}

static int compare_names(const void *a, const void *b, void *names) {
    return strcmp(names_text(names, *(const uint32_t *)a).start,
                  names_text(names, *(const uint32_t *)b).start);
}

static bool find_classes(Listing *listing, const Request *request, Report *report) {
    const InputList *units = listing->units;
    Names found = {0};
    for (size_t i = 0; i < units->count && !failed(report); i++)
        if (class_of(&units->items[i]).length)
            names_add(&found, class_of(&units->items[i]), report);
    for (size_t i = 0; i < request->operand_count && names_count(&found); i++)
        add_folders_in(request->operands[i], &found, report);
    size_t count = names_count(&found);
    uint32_t *order = array_of_zeros(count, sizeof *order, report);
    for (uint32_t i = 0; order && i < count; i++)
        order[i] = i;
    if (order)
        qsort_r(order, count, sizeof *order, compare_names, &found);
    for (size_t i = 0; order && i < count; i++)
        names_add(&listing->classes, names_text(&found, order[i]), report);
    free(order);
    names_release(&found);
    if (count && !failed(report))
        listing->labels = array_of_zeros(units->count, sizeof *listing->labels, report);
    for (size_t i = 0; listing->labels && i < units->count; i++) {
        Span name = class_of(&units->items[i]);
        listing->labels[i] = name.length ? (int32_t)names_find(&listing->classes, name) : NO_LABEL;
    }
    return !failed(report);
}

bool listing_open(Listing *listing, Pipeline *pipeline, Report *report) {
    const Run *run = &pipeline->run;
    size_t count = run->outputs.inputs.count;
    listing->units = &run->outputs.inputs;
    listing->has_archives = run->outputs.has_archives;
    if (!count)
        return fail_at(report, run->job->request.operands[0], 0,
                       "no images were found; give a folder of images, their paths, or archives");
    if (!(listing->first_image = array_of_zeros(count + 1, sizeof(uint64_t), report)))
        return false;
    // The lanes are idle but may not sleep yet, so their pool might lend no threads.
    ThreadPool *threads =
        listing->has_archives ? thread_pool_create(run->job->request.threads) : NULL;
    Counting counting = {listing, pipeline, PTHREAD_MUTEX_INITIALIZER, report, false};
    thread_pool_run(threads, count, count_images, &counting);
    thread_pool_destroy(threads);
    for (uint64_t i = 0, images = 0; i <= count; i++) {
        uint64_t own = listing->first_image[i];
        listing->first_image[i] = images;
        images += own;
    }
    if (failed(report) || !check_members_found(&run->gathered, report))
        return false;
    if (!listed_images(listing) && !counting.has_met_failure && !pipeline->queue.is_halted)
        return fail_at(report, listing->units->items->path, 0,
                       "there are no images in this archive%s; give archives whose members have "
                       "extensions such as .jpg or .png",
                       count > 1 ? " or in the others" : "");
    return run->job->declared.inputs.data_set || find_classes(listing, &run->job->request, report);
}

void listing_close(Listing *listing) {
    free(listing->first_image);
    names_release(&listing->classes);
    free(listing->labels);
    free(listing->result_counts);
}

uint64_t results_between(const Listing *listing, uint64_t first_image, uint64_t end_image) {
    uint64_t count = listing->result_counts ? 0 : end_image - first_image;
    for (uint64_t i = first_image; listing->result_counts && i < end_image; i++)
        count += listing->result_counts[i];
    return count;
}
