#include "outputs/sinks/rects_out_check.h"

#include "codec/recognise.h"
#include "outputs/sinks/box_files.h"
#include "rects/formats/rewrite.h"

// Returns false if the path depends on a result, as the names of tiles do. Where the format depends
// on one, this assumes the input's own if that can be the default.
static bool plan_output(const RunOutputs *run, const Input *input, char path[PATH_MAX]) {
    if (!input->path || input->folder_error)
        return false;
    const char *extension = path_extension(input->path);
    const Codec *own = codec_for_extension(extension), *chosen = run->naming.format;
    bool keeps_format = chosen
                            ? chosen == own
                            : codec_is_writable(own) &&
                                  (own->default_types || run->job->declared.results.keeps_format);
    const char *stand_in = own && run->job->declared.results.keeps_format ? own->stand_in : NULL;
    if (!keeps_format)
        extension = chosen ? chosen->name : stand_in ? stand_in : "png";
    return naming_expand(&run->naming, input, NULL, extension, path) &&
           !strpbrk(path, ANY_LEVEL ANY_VALUE);
}

static Span name_in_box_file(const RunOutputs *run, const char *output) {
    return span_of(output + strlen(run->naming.folder));
}

// Whether a file or folder exists, and holds boxes that the run reads.
static bool holds_read_boxes(const RunOutputs *run, const Input *input, const char *path) {
    const Job *job = run->job;
    char own[PATH_MAX];
    return destination_at(NULL, path, true).exists &&
           (is_among_side_files(job, path) ||
            (job->declared.boxes.lie_beside_inputs && label_path_of(input->path, own) &&
             lies_at_or_below(own, path)));
}

// Boxes are written after the last image. A second run could not tell which images an interrupted
// one had replaced, so it would move their pixels twice, or leave their old boxes on the new
// pixels.
static bool check_images_stay(const RunOutputs *run, const char *path, BoxFormat format,
                              Report *report) {
    bool moves_pixels = false;
    for (size_t i = 0; i < run->job->step_count; i++)
        moves_pixels |= run->job->steps[i].operation->moves_pixels;
    if (!moves_pixels && (!destination_at(NULL, path, true).exists ||
                          (format != BOXES_YOLO && !is_among_side_files(run->job, path))))
        return true;
    char output[PATH_MAX], label[PATH_MAX];
    for (size_t i = 0; i < run->inputs.count && !failed(report); i++) {
        const Input *input = &run->inputs.items[i];
        if (!plan_output(run, input, output) || is_standard_stream(output) ||
            !destination_at(NULL, output, true).exists || !lead_to_one_place(output, input->path))
            continue;
        if (run->job->exported_set)
            fail_as(
                report, FAILURE_USAGE,
                "this would replace %s before its labels are written, and an interruption would leave old "
                "labels on new pixels; give -o a new folder, and put that in the old set's place afterwards",
                input->path);
        else if (moves_pixels || holds_read_boxes(run, input, path) ||
                 (label_path(path, name_in_box_file(run, output), label, report) &&
                  holds_read_boxes(run, input, label)))
            fail_as(
                report, FAILURE_USAGE,
                "this would replace %s before its boxes are written, and an interruption would leave old "
                "boxes on new pixels; write both to new places, as with -o new/images/ "
                "--rects-out new/%s, and move them over the old ones afterwards",
                input->path,
                format == BOXES_YOLO  ? "labels/"
                : format == BOXES_CSV ? "boxes.csv"
                                      : "boxes.json");
    }
    return !failed(report);
}

static bool check_entries_stay(const RunOutputs *run, const char *path, BoxFormat format,
                               Report *report) {
    const Catalogue *source = &run->job->carried_boxes->catalogue;
    if (!rewrites_box_file(source, path))
        return true;
    bool *is_replaced = array_of_zeros(source->list.entries.count, sizeof *is_replaced, report);
    for (size_t i = 0; is_replaced && i < run->count; i++) {
        const Input *input = &run->inputs.items[i];
        uint32_t entry = catalogue_entry_of(source, path_for_matching(input_name(input)));
        if (entry != NO_NAME)
            is_replaced[entry] = true;
    }
    bool is_safe =
        is_replaced && check_no_entry_is_lost(&source->list, is_replaced, format, report);
    free(is_replaced);
    return is_safe;
}

// An image without an entry gets an empty file, which even --force may not put over read boxes.
static bool check_label_files(RunOutputs *run, const char *folder, Report *report) {
    const Catalogue *source = &run->job->carried_boxes->catalogue;
    char output[PATH_MAX];
    Names labels = {0};
    for (size_t i = 0; i < run->count && !failed(report); i++) {
        const Input *input = &run->inputs.items[i];
        if (!plan_output(run, input, output) ||
            !check_label_file(folder, name_in_box_file(run, output), &labels, &run->store,
                              report) ||
            !source->is_folder || catalogue_entry_of(source, input->path) != NO_NAME)
            continue;
        const char *label = names_text(&labels, (uint32_t)names_count(&labels) - 1).start;
        if (holds_read_boxes(run, input, label) && destination_at(NULL, label, true).status.st_size)
            fail_at(report, label, 0,
                    "this file would be emptied, since %s has no boxes in %s; name the folder "
                    "that holds its boxes, or choose another for --rects-out",
                    input->path, source->path);
    }
    names_release(&labels);
    return !failed(report);
}

bool check_rects_out(RunOutputs *run, const char *path, BoxFormat format, Report *report) {
    return check_images_stay(run, path, format, report) &&
           check_box_files(path, format, &run->store, report) &&
           (format == BOXES_YOLO ? check_label_files(run, path, report)
                                 : check_entries_stay(run, path, format, report));
}
