#include "run/box_files.h"

#include <strings.h>

#include "rects/formats/write.h"
#include "rects/match.h"
#include "run/paths.h"
#include "run/store.h"
#include "run/text_output.h"

BoxFormat box_format_of_output(const char *path) {
    const char *extension = path_extension(path);
    return is_folder(path) || (!*extension && !is_standard_stream(path)) ? BOXES_YOLO
           : strcasecmp(extension, "json") == 0                          ? BOXES_COCO
           : strcasecmp(extension, "csv") == 0                           ? BOXES_CSV
                                                                         : BOXES_DETECT;
}

bool check_box_files(const char *path, BoxFormat format, Guard *guard, Report *report) {
    Destination destination = destination_at(path, true);
    if (format != BOXES_YOLO)
        return destination_check(&destination, guard, &(Input){0}, report);
    if (destination.exists && !S_ISDIR(destination.status.st_mode))
        return fail_at(report, path, 0, "cannot make this folder: a file has its name");
    const Invocation *invocation = &guard->job->invocation;
    for (size_t i = 0; i < invocation->side_file_count && !guard->job->force; i++)
        if (lead_to_one_place(invocation->side_files[i], path))
            return fail_at(
                report, path, 0,
                "the output would replace boxes that this run reads; choose another folder, or add --force");
    return true;
}

// It stays inside the folder, wherever the image lies.
static bool label_path(const char *folder, Span image, char path[PATH_MAX], Report *report) {
    for (const char *up; (up = strstr(image.start, "../")) && (up == image.start || up[-1] == '/');)
        image = span_of(up + strlen("../"));
    image = without_image_extension(image);
    return snprintf(path, PATH_MAX, "%s/%.*s.txt", folder, (int)image.length, image.start) <
               PATH_MAX ||
           fail_at(report, folder, 0, "the path of a label file is too long");
}

static void write_class_names(const BoxSet *set, const char *folder, Guard *guard, Report *report) {
    char path[PATH_MAX];
    MemoryStream memory;
    FILE *out = memory_stream_open(&memory);
    bool is_whole = out && write_yolo_classes(set, out) && fflush(out) == 0;
    // The file that --names read says the same already.
    bool is_read = false;
    const Invocation *invocation = &guard->job->invocation;
    label_path(folder, span_of("classes"), path, report);
    for (size_t i = 0; i < invocation->side_file_count; i++)
        is_read |= lead_to_one_place(invocation->side_files[i], path);
    if (!is_whole || (memory.size && !is_read)) {
        store_text(destination_at(path, false), out, &memory, is_whole, guard, report);
        return;
    }
    memory_stream_close(out, &memory);
    free(memory.bytes);
}

// Two names may differ only in what label_path leaves out.
static void write_label_files(const BoxSet *set, const char *folder, Guard *guard, Report *report) {
    char path[PATH_MAX];
    Names paths = {0};
    for (size_t i = 0; i < set->images.count && !failed(report); i++)
        if (label_path(folder, names_text(&set->names, set->images.items[i].name), path, report) &&
            names_add(&paths, span_of(path), report) != i)
            fail_at(report, path, 0,
                    "two images would share this file; write .json or .csv instead");
    if (label_path(folder, span_of("classes"), path, report) &&
        names_find(&paths, span_of(path)) == NO_NAME)
        write_class_names(set, folder, guard, report);
    for (uint32_t i = 0; i < set->images.count && !failed(report); i++) {
        MemoryStream memory;
        FILE *out = memory_stream_open(&memory);
        if (out)
            write_yolo(set, &set->images.items[i], out);
        store_text(destination_at(names_text(&paths, i).start, false), out, &memory, true, guard,
                   report);
    }
    names_release(&paths);
}

bool write_box_files(const BoxSet *set, const char *path, BoxFormat format, Guard *guard,
                     Report *report) {
    if (format == BOXES_YOLO) {
        write_label_files(set, path, guard, report);
        return !failed(report);
    }
    MemoryStream memory;
    FILE *out = memory_stream_open(&memory);
    if (out && format == BOXES_CSV)
        write_csv(set, out);
    store_text(destination_at(path, true), out, &memory,
               out && (format == BOXES_CSV || write_coco(set, out)), guard, report);
    return !failed(report);
}
