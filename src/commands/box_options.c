#include "commands/box_options.h"

#include "base/log.h"
#include "rects/formats/read_names.h"
#include "rects/formats/write.h"

static bool check_options(BoxSource *source, Report *report) {
    BoxFormat format = source->options.format;
    if (source->eps < 0)
        return fail_as(report, FAILURE_USAGE, "--eps is negative; give 0 or more, such as 0.2");
    if (source->columns && format != BOXES_DETECT && format != BOXES_CSV && format != BOXES_XYWH &&
        format != BOXES_XYXY)
        return fail_as(
            report, FAILURE_USAGE,
            "--rects-format %s has columns of its own; leave out either --rects-format or --columns",
            box_format_names[format]);
    return !source->columns ||
           column_choice_parse(&source->options.columns, source->columns, report);
}

// No output may replace a list of images, whether or not this run takes its inputs from it.
static bool open_data_set(DataSet *set, const char *path, Invocation *invocation, Report *report) {
    if (!data_set_open(set, path, report))
        return false;
    invocation->declared->side_files.image_list_count += names_count(&set->lists);
    if (invocation->declared->side_files.image_list_count > MAX_IMAGE_LISTS)
        return fail_at(report, path, 0, "it names more than %d lists of images; join some of them",
                       MAX_IMAGE_LISTS);
    for (uint32_t i = 0; i < names_count(&set->lists); i++)
        declare_side_file(invocation, names_text(&set->lists, i).start);
    return true;
}

static bool read_class_names(BoxSource *source, Invocation *invocation, Report *report) {
    ClassNames *names = &source->options.class_names;
    if (source->names && !is_data_set_file(source->names))
        return class_names_read(names, source->names, report);
    if (source->names && !open_data_set(&source->names_set, source->names, invocation, report))
        return false;
    DataSet *set = source->names ? &source->names_set : &source->data_set;
    return !set->path || class_names_of_document(names, &set->document, set->path, report);
}

bool box_source_open(BoxSource *source, const char *path, Invocation *invocation, Report *report) {
    invocation->declared->boxes.first = source;
    declare_side_file(invocation, path);
    declare_side_file(invocation, source->names);
    declare_side_file(invocation, source->coco_images);
    BoxOptions *options = &source->options;
    options->is_data_set = is_data_set_file(path);
    options->threads = invocation->request->threads;
    const Request *request = invocation->request;
    options->needs_no_keypoints = !options->reads_shapes && !request->carries_shapes;
    options->keeps_coco_text |= request->carries_fields;
    options->needs_listed_classes |=
        request->rects_out && box_format_of_output(request->rects_out) != BOXES_CSV;
    options->reads_shapes |=
        request->rects_out || request->keeps_results || invocation->follows_cut;
    invocation->declared->boxes.lie_beside_inputs |= options->is_data_set;
    bool ok =
        check_options(source, report) &&
        (!options->is_data_set || open_data_set(&source->data_set, path, invocation, report)) &&
        read_class_names(source, invocation, report) &&
        (!source->coco_images ||
         box_options_read_coco_images(options, source->coco_images, report)) &&
        catalogue_open(&source->catalogue, path, invocation->request->recursive, options, report);
    options->class_names.has_polygons = options->is_data_set && !options->class_names.has_keypoints;
    if (ok && !source->is_truth)
        box_source_check_scores(source, report);
    return ok;
}

bool check_split(int split, bool names_inputs, Report *report) {
    return split == EVERY_SPLIT || names_inputs ||
           fail_as(report, FAILURE_USAGE,
                   "--split chooses among the images of a data.yaml; give that file alone");
}

bool box_source_take_inputs(BoxSource *source, int split, Invocation *invocation, Report *report) {
    invocation->declared->inputs.data_set = &source->data_set;
    return data_set_find_images(&source->data_set, split, report);
}

bool box_source_prepare_writing(BoxSource *source, const char *advice_for_swapped_sides,
                                Report *report) {
    const Catalogue *catalogue = &source->catalogue;
    source->options.are_written = true;
    source->options.advice_for_swapped_sides = advice_for_swapped_sides;
    // The labels of a data.yaml are looked for with its images, and a bad file fails each image.
    if (source->options.is_data_set || failed(&catalogue->unreadable))
        return true;
    if (catalogue->is_folder)
        return catalogue->folder.files.count ||
               fail_at(report, catalogue->path, 0,
                       "this folder has no box files, so nothing was written; name the folder "
                       "that holds them, or add -r if they lie in folders below it");
    return catalogue->list.entries.count ||
           fail_at(report, catalogue->list.path, 0,
                   "this file has no boxes and names no images, so nothing was written");
}

void box_source_close(BoxSource *source) {
    catalogue_close(&source->catalogue);
    box_options_release(&source->options);
    data_set_release(&source->data_set);
    data_set_release(&source->names_set);
}

static const char *example(char *text, size_t size, size_t count, const char *name) {
    if (!count)
        return "";
    snprintf(text, size, " (%s%s)", count == 1 ? "" : "such as ", name);
    return text;
}

// Returns advice for a catalogue that has entries, none of which matched an image.
static const char *matching_advice(const Catalogue *catalogue) {
    if (catalogue->is_folder)
        return "a box folder has a STEM.txt, .xml, .json, .geojson or .csv for each image, with the same subfolders as the images; "
               "if one file holds all the boxes, give that file";
    if (catalogue->list.is_mot)
        return "the rows were read as MOT, so an image's stem must end in the first number of its rows; if they are not MOT, use --columns";
    if (catalogue->list.entries.items[0].is_numbered && catalogue->list.has_image_ids)
        return "an image's stem must be its id, or end in the id padded to 12 digits; for COCO results, "
               "--coco-images can give the file names";
    if (catalogue->list.entries.items[0].is_numbered)
        return "an image's stem must end in the number of its frame";
    return "the names of entries must match those of the images";
}

static void tell_of_unmatched(const Unmatched *unmatched, const char *ending) {
    size_t images = unmatched->images_without_entry, entries = unmatched->entries_without_image;
    char image[256], entry[256];
    log_message(LOG_NOTICE, "%zu %s had no entry%s, %zu %s had no image%s%s%s", images,
                images == 1 ? "image" : "images",
                example(image, sizeof image, images, unmatched->image_example), entries,
                entries == 1 ? "entry" : "entries",
                example(entry, sizeof entry, entries, unmatched->entry_example),
                *ending ? ", " : "", ending);
}

bool box_source_tell_of_unmatched(const BoxSource *source, const char *ending, Report *report) {
    Unmatched unmatched = catalogue_unmatched(&source->catalogue, report);
    if (unmatched.images)
        tell_of_unmatched(&unmatched, ending);
    return unmatched.images > 0;
}

void box_source_conclude(const BoxSource *source, Report *report) {
    Unmatched unmatched = catalogue_unmatched(&source->catalogue, report);
    if (unmatched.images && (unmatched.images_without_entry || unmatched.entries_without_image))
        tell_of_unmatched(&unmatched, "");
}

static bool has_entry_named(const BoxList *list, const char *name) {
    for (uint32_t i = 0; i < list->entries.count; i++)
        if (span_is(entry_name(list, i), name))
            return true;
    return false;
}

void box_source_tell_of_strays(const BoxSource *source, const BoxSource *truth, Report *report) {
    Unmatched unmatched = catalogue_unmatched(&source->catalogue, report);
    char entry[256];
    if (unmatched.images && unmatched.entries_without_image)
        log_message(
            LOG_NOTICE, "%s: %zu of %zu entries had no image%s", source->catalogue.path,
            unmatched.entries_without_image, unmatched.entries,
            example(entry, sizeof entry, unmatched.entries_without_image, unmatched.entry_example));
    if (unmatched.images && unmatched.images_without_entry == unmatched.images &&
        unmatched.entry_example &&
        !has_entry_named(&truth->catalogue.list, unmatched.entry_example))
        log_about(
            LOG_WARNING, source->catalogue.path,
            "no prediction is for any of these images, so every object was missed; if that is unexpected, %s",
            matching_advice(&source->catalogue));
}

bool box_source_survey(BoxSource *source, const InputName *inputs, size_t count, Report *report) {
    Catalogue *catalogue = &source->catalogue;
    if (!box_source_match(source, inputs, count, report))
        return false;
    if (catalogue->options->is_data_set && count && !catalogue->folder.files.count) {
        char tried[PATH_MAX] = "";
        label_path_of(path_for_matching(inputs[0]), tried);
        return fail_at(
            report, catalogue->path, 0,
            "no image has labels, so nothing was written, though the labels of %s were looked for in %s",
            path_for_matching(inputs[0]), tried);
    }
    // This is checked before any image is written, since unmarked copies would pass for finished
    // ones.
    Unmatched unmatched = catalogue_unmatched(catalogue, report);
    if (!unmatched.images || unmatched.images_without_entry < unmatched.images ||
        !unmatched.entries)
        return !failed(report);
    tell_of_unmatched(&unmatched, "");
    return fail_at(report, catalogue->path, 0, "no image has an entry, so nothing was written; %s",
                   matching_advice(catalogue));
}
