#include "outputs/sinks/box_files.h"

#include "base/paths.h"
#include "outputs/files/destination.h"
#include "outputs/files/text_output.h"
#include "rects/formats/losses.h"
#include "rects/formats/rewrite.h"
#include "rects/formats/write.h"
#include "rects/formats/write_yolo.h"
#include "rects/match.h"

bool is_among_side_files(const Job *job, const char *path) {
    for (size_t i = 0; i < job->declared.side_files.count; i++)
        if (lies_at_or_below(path, job->declared.side_files.paths[i]))
            return true;
    return false;
}

bool rewrites_box_file(const Catalogue *catalogue, const char *path) {
    if (catalogue->is_folder)
        return false;
    return lead_to_one_place(is_standard_stream(catalogue->path) ? "/dev/stdin" : catalogue->path,
                             path);
}

bool label_path(const char *folder, Span image, char path[PATH_MAX], Report *report) {
    for (const char *up = image.start; (up = strstr(up, "../")); up++)
        if (up == image.start || up[-1] == '/')
            image = span_of(up + strlen("../"));
    image = without_image_extension(image);
    return snprintf(path, PATH_MAX, "%s%s%.*s.txt", folder, *path_name(folder) ? "/" : "",
                    (int)image.length, image.start) < PATH_MAX ||
           fail_at(report, folder, 0, "the path of a label file is too long");
}

void aim_box_set(BoxSet *set, const char *path, BoxFormat format) {
    set->format = format;
    set->path = path;
    if (format != BOXES_YOLO || set->omits_class_names ||
        !label_path(path, span_of("classes"), set->old_names_path, &(Report){0}))
        set->old_names_path[0] = '\0';
}

bool expand_shard(const Job *job, const char *given, const char *option, char path[PATH_MAX],
                  Report *report) {
    const char *field = strstr(given, "{shard}");
    if (!field && job->request.shard_count > 1)
        return fail_as(report, FAILURE_USAGE, "each shard writes its own file; put {shard} in %s",
                       option);
    int length = field ? snprintf(path, PATH_MAX, "%.*s%zu%s", (int)(field - given), given,
                                  job->request.shard_index, field + strlen("{shard}"))
                       : snprintf(path, PATH_MAX, "%s", given);
    return length < PATH_MAX ||
           fail_as(report, FAILURE_USAGE, "the path given to %s is too long", option);
}

static bool check_file(const char *path, bool is_named, Store *store, Report *report) {
    Destination destination = destination_at(store, path, is_named);
    return destination_check(&destination, NULL, report);
}

static bool try_folder_of(const char *path, Store *store, Report *report) {
    Destination destination = destination_at(store, path, true);
    bool is_device = destination.exists && !S_ISREG(destination.status.st_mode);
    return store->guard.job->request.dry_run || is_device ||
           store_probe(store, path, false, true, report);
}

static bool is_side_file(const Job *job, const char *path) {
    for (size_t i = 0; i < job->declared.side_files.count; i++)
        if (lead_to_one_place(job->declared.side_files.paths[i], path))
            return true;
    return false;
}

bool check_box_files(const char *path, BoxFormat format, Store *store, Report *report) {
    if (format != BOXES_YOLO)
        return check_file(path, true, store, report) && try_folder_of(path, store, report);
    Destination destination = destination_at(store, path, true);
    if (destination.exists && !S_ISDIR(destination.status.st_mode))
        return fail_at(report, path, 0, "cannot make this folder: a file has its name");
    const Job *job = store->guard.job;
    if (!store->guard.job->request.force && holds_any_entry(path) && is_among_side_files(job, path))
        return fail_at(
            report, path, 0,
            "the output would replace boxes that this run reads; choose another folder, or add --force");
    // Whether an existing list of classes may stay is known only once the classes are.
    char classes[PATH_MAX];
    return label_path(path, span_of("classes"), classes, report) &&
           (S_ISREG(destination_at(NULL, classes, false).status.st_mode) ||
            check_file(classes, false, store, report)) &&
           try_folder_of(classes, store, report);
}

// Images whose names differ only in what label_path leaves out would share a label file.
bool check_label_file(const char *folder, Span image, Names *paths, Store *store, Report *report) {
    char path[PATH_MAX];
    size_t count = names_count(paths);
    if (label_path(folder, image, path, report) && names_add(paths, span_of(path), report) != count)
        fail_at(report, path, 0, "two images would share this file; write .json or .csv instead");
    const char *previous = count ? names_text(paths, (uint32_t)count - 1).start : "";
    bool is_tried = strncmp(previous, path, (size_t)(path_name(path) - path)) == 0;
    return !failed(report) && check_file(path, false, store, report) &&
           (is_tried || try_folder_of(path, store, report));
}

// A file that has numbered the classes already lists them all.
static bool keeps_class_names(const BoxSet *set, const Store *store) {
    return set->old_names.name_of_class.count ||
           is_side_file(store->guard.job, set->old_names_path);
}

bool check_class_names(const BoxSet *set, Store *store, Report *report) {
    return !set->old_names_path[0] || keeps_class_names(set, store) ||
           (write_yolo_classes(set, NULL, report) &&
            check_file(set->old_names_path, false, store, report));
}

static void write_class_names(const BoxSet *set, Destination *destination, bool is_taken,
                              Store *store, Report *report) {
    if (set->omits_class_names)
        return;
    bool is_kept = keeps_class_names(set, store);
    MemoryStream memory;
    FILE *out = memory_stream_open(&memory);
    bool is_whole = out && (is_kept || write_yolo_classes(set, out, report)) && fflush(out) == 0;
    if ((is_kept || memory.size) && is_taken)
        fail_at(report, destination->path, 0,
                "the class names and the labels of an image would share this file; rename the "
                "image, or write .json or .csv instead");
    if (!is_whole || memory.size) {
        write_text(destination, out, &memory, is_whole, report);
        return;
    }
    memory_stream_close(out, &memory);
    free(memory.bytes);
}

static void write_label_files(const BoxSet *set, const Catalogue *source, const char *folder,
                              Store *store, Report *report) {
    char classes[PATH_MAX];
    Names paths = {0};
    size_t count = set->images.count;
    Destination *files = array_of_zeros(count + 1, sizeof *files, report);
    for (size_t i = 0; i < count && !failed(report); i++)
        check_label_file(folder, names_text(&set->names, set->images.items[i].name), &paths, store,
                         report);
    if (!failed(report) && label_path(folder, span_of("classes"), classes, report)) {
        files[count] = destination_at(store, classes, false);
        write_class_names(set, &files[count], names_find(&paths, span_of(classes)) != NO_NAME,
                          store, report);
    }
    YoloWriter writer = yolo_writer_for(set);
    if (source && !set->has_members)
        yolo_writer_suit_source(&writer, source, report);
    for (uint32_t i = 0; i < count && !failed(report); i++) {
        MemoryStream memory;
        FILE *out = memory_stream_open(&memory);
        bool is_whole = out && write_yolo(&writer, &set->images.items[i], out, report);
        files[i] = destination_at(store, names_text(&paths, i).start, false);
        write_text(&files[i], out, &memory, is_whole, report);
    }
    if (!failed(report))
        destinations_commit(files, count + 1, report);
    if (!failed(report))
        tell_of_yolo_rows(&writer);
    if (!failed(report) && !set->is_conversion)
        tell_of_lost_shapes(set, writer.kind, report);
    for (size_t i = 0; files && i <= count; i++)
        destination_discard(&files[i]);
    free(files);
    names_release(&paths);
}

typedef struct {
    const BoxSet *set;
    const BoxList *old; // the list of the file that is rewritten, or NULL
    const char *path;
} BoxFile;

static bool put_box_file(void *context, FILE *out, Report *report) {
    const BoxFile *file = context;
    return file->old ? rewrite_boxes(file->set, file->old, file->path, out, report)
                     : write_boxes(file->set, out, report);
}

bool write_box_files(const BoxSet *set, const Catalogue *source, const char *path, Store *store,
                     Report *report) {
    BoxFile file = {.set = set, .path = path};
    if (source && rewrites_box_file(source, path))
        file.old = &source->list;
    if (set->format == BOXES_YOLO)
        write_label_files(set, source, path, store, report);
    else
        store_long_text(destination_at(store, path, true), put_box_file, &file, report);
    // A conversion has told of all its losses already.
    if (set->format != BOXES_YOLO && !failed(report) && !set->is_conversion)
        tell_of_lost_shapes(set, ROWS_OF_BOXES, report);
    return !failed(report);
}
