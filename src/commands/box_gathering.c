#include "commands/box_gathering.h"

#include "base/log.h"
#include "base/paths.h"
#include "rects/folder_scan.h"
#include "rects/formats/write.h"

enum {
    // Fractions that stay fractions need no true size. This one keeps six decimals of a shape.
    NOMINAL_SIDE = 10000,
};

const char *const output_format_names[] = {"csv", "coco", "yolo", NULL};

static BoxFormat choose_format(const GatheringSettings *settings, const char *path,
                               Report *report) {
    static const BoxFormat formats[] = {BOXES_CSV, BOXES_COCO, BOXES_YOLO};
    bool is_stream = is_standard_stream(path);
    BoxFormat by_name = is_stream ? BOXES_CSV : box_format_of_output(path);
    BoxFormat format = settings->format < 0 ? by_name : formats[settings->format];
    if (format == BOXES_DETECT)
        fail_as(report, FAILURE_USAGE,
                "'%s' is not a .json file, a .csv file or a folder; choose a format with --to",
                path);
    else if (format == BOXES_YOLO && by_name != BOXES_YOLO)
        fail_as(report, FAILURE_USAGE, "YOLO has a file for each image; give -o a folder");
    else if (!is_stream && format != by_name && by_name != BOXES_DETECT && by_name != BOXES_YOLO)
        fail_as(report, FAILURE_USAGE, "--to contradicts the extension of '%s'; drop one of them",
                path);
    return format;
}

static bool names_images(const GatheringSettings *settings, const char *path) {
    return is_data_set_file(path) && !settings->images;
}

bool gathering_declare(const GatheringSettings *settings, const char *first_path,
                       Invocation *invocation, Report *report) {
    if (settings->images && settings->size.width)
        return fail_as(report, FAILURE_USAGE, "--images and --size both give sizes; leave out one");
    Declarations *declared = invocation->declared;
    declared->inputs.needs_only_headers = true;
    declared->boxes.output = settings->output ? settings->output : "-";
    declared->boxes.output_format = choose_format(settings, declared->boxes.output, report);
    return !failed(report) &&
           check_split(settings->split, names_images(settings, first_path), report);
}

bool gathering_open(const GatheringSettings *settings, BoxSource *source, const char *path,
                    Invocation *invocation, Report *report) {
    BoxFormat format = invocation->declared->boxes.output_format;
    bool has_inputs = settings->images || is_data_set_file(path);
    // An empty table on standard output is the right answer to a detector that found nothing, and
    // one of several shards may well be empty.
    bool may_be_empty = invocation->declared->boxes.has_several_sources ||
                        (!settings->output && !has_inputs && format == BOXES_CSV);
    source->options.keeps_coco_text |= format == BOXES_COCO;
    source->options.needs_listed_classes = format != BOXES_CSV;
    source->options.are_written = has_inputs;
    source->options.advice_for_swapped_sides =
        "if the boxes ignore the rotation, leave out --images to keep the stated sizes";
    return box_source_open(source, path, invocation, report) &&
           (!names_images(settings, path) ||
            box_source_take_inputs(source, settings->split, invocation, report)) &&
           (may_be_empty ||
            box_source_prepare_writing(source, source->options.advice_for_swapped_sides, report));
}

void gathering_take_images(const GatheringSettings *settings, Invocation *invocation) {
    invocation->operand_count = 0;
    if (settings->images)
        invocation->operands[invocation->operand_count++] = settings->images;
}

static bool add_to_set(BoxGathering *gathering, ImageBoxes *image, Span name, Report *report) {
    if (gathering->change && !gathering->change(gathering->context, image, report))
        return false;
    Placement as_it_is = {.scale = {1, 1},
                          .seen_from = {-FARTHEST_POINT, -FARTHEST_POINT},
                          .seen_to = {FARTHEST_POINT, FARTHEST_POINT}};
    const GatheringSettings *settings = gathering->settings;
    SetImage added = {.rank = {gathering->set->images.count},
                      .width = image->shape.width,
                      .height = image->shape.height,
                      .is_measured = settings->images || settings->size.width,
                      .source = gathering->source_count};
    return box_set_add_image(gathering->set, added, name, &image->boxes, image, &as_it_is, report);
}

// Logs the failure of one image or file at once and clears it, so that the others can go on. A data
// set never lacks an image whose boxes may be sound, though a printed table may.
static void pass_on(BoxGathering *gathering, Report *own, Report *report) {
    if (own->blames_system &&
        (gathering->settings->output || gathering->set->format != BOXES_CSV)) {
        report_merge(report, own, NULL);
        return;
    }
    gathering->has_failures |= failed(own);
    if (failed(own))
        log_message(LOG_ERROR, "%s", own->cause);
    own->failure = FAILURE_NONE;
    own->blames_system = false;
    if (own->warning_count)
        report_merge(report, own, NULL);
    own->warning_count = 0;
}

static size_t side_of(double stated) {
    return stated >= 1 && stated <= FARTHEST_POINT ? (size_t)lround(stated) : 0;
}

static bool states_size(const Entry *entry) {
    return entry->width > 0 && entry->height > 0 && isfinite(entry->width + entry->height);
}

static bool needs_no_size(const BoxGathering *gathering) {
    return gathering->set->is_conversion && gathering->set->format == BOXES_YOLO;
}

static void gather_entry(BoxGathering *gathering, const BoxSource *source, const BoxList *list,
                         uint32_t number, Span name, Report *report) {
    const Entry *entry = &list->entries.items[number];
    Size given = gathering->settings->size;
    if (!given.width && list->in_fractions && !states_size(entry) && needs_no_size(gathering))
        given = (Size){NOMINAL_SIDE, NOMINAL_SIDE};
    double width = given.width ? (double)given.width : entry->width;
    double height = given.height ? (double)given.height : entry->height;
    ImageBoxes image = {.list = list,
                        .entry = number,
                        .shape = {.width = side_of(width), .height = side_of(height)},
                        .boxes = gathering->boxes};
    image.boxes.count = 0;
    if (select_boxes((BoxSelection){list, {number, NO_NAME}}, width, height, source->min_score,
                     &image.boxes, report))
        add_to_set(gathering, &image, name, report);
    gathering->boxes = image.boxes;
}

static bool lacks_size(const BoxList *list) {
    for (size_t i = 0; i < list->entries.count && list->in_fractions; i++)
        if (list->entries.items[i].count && !states_size(&list->entries.items[i]))
            return true;
    return false;
}

// Other data sets have such rows too, with a score or a flag where MOT has the width.
static bool only_looks_like_mot(const BoxList *list, const BoxOptions *options) {
    for (size_t i = 0; i < list->boxes.count; i++)
        if (list->boxes.items[i].right - list->boxes.items[i].left > 1)
            return false;
    return list->is_mot && options->format == BOXES_DETECT;
}

// A conversion, and any COCO output, keeps the file name that a folder's file states, if that is
// its stem's. The name is then written to `path`.
static Span name_in_folder(const BoxGathering *gathering, Span stated, Span stem,
                           char path[PATH_MAX]) {
    Span stated_stem = without_image_extension(stated);
    Span own_stem = span_of(path_name(stem.start));
    const BoxSet *set = gathering->set;
    if (!(set->is_conversion || set->format == BOXES_COCO) ||
        stated_stem.length < own_stem.length ||
        !same_span(own_stem, (Span){span_end(stated_stem) - own_stem.length, own_stem.length}))
        return stem;
    snprintf(path, PATH_MAX, "%s%s", stem.start, span_end(stated_stem));
    return span_of(path);
}

static bool is_absolute(Span path) {
    return path.length > 2 && (with_slash(path.start[0]) == '/' ||
                               (path.start[1] == ':' && with_slash(path.start[2]) == '/'));
}

// Returns the length of the folder that all absolute names of the list start with.
static size_t shared_folder_length(const BoxList *list) {
    Span shared = {0};
    for (uint32_t i = 0; i < list->entries.count; i++) {
        Span name = entry_name(list, i);
        if (!is_absolute(name))
            continue;
        shared = shared.start ? shared : name;
        while (shared.length && (with_slash(span_end(shared)[-1]) != '/' ||
                                 strncmp(shared.start, name.start, shared.length) != 0))
            shared.length--;
    }
    return shared.length;
}

// A YOLO file lies below the output folder as its image lies below the folder of all images,
// whichever system wrote the name. The result may be written to `path`.
static Span name_for_yolo(Span name, size_t shared_length, char path[PATH_MAX]) {
    if (is_absolute(name))
        name = span_between(name.start + shared_length, span_end(name));
    if (name.length >= PATH_MAX)
        return name;
    for (size_t i = 0; i < name.length; i++)
        path[i] = with_slash(name.start[i]);
    path[name.length] = '\0';
    return (Span){path, name.length};
}

// `stem` is that of a folder's file, and is otherwise NULL.
static bool gather_list(BoxGathering *gathering, const BoxSource *source, const BoxList *list,
                        const Span *stem, Report *report) {
    if (!gathering->settings->size.width && !needs_no_size(gathering) && lacks_size(list))
        return fail_as(
            report, FAILURE_USAGE,
            "%s holds fractions of an image; give its size with --size WxH, or the images with --images DIR",
            list->path);
    if (only_looks_like_mot(list, &source->options))
        return fail_at(report, list->path, 0,
                       "its rows look like MOT's, but no box would be wider than a pixel; "
                       "say what they hold, as in --columns x,y,w,h,score,class,_,_");
    Report own = {0};
    char path[PATH_MAX];
    bool is_for_yolo = gathering->set->format == BOXES_YOLO;
    size_t shared_length = is_for_yolo ? shared_folder_length(list) : 0;
    for (uint32_t entry = 0; entry < list->entries.count && !failed(report); entry++) {
        Span name = entry_name(list, entry);
        if (stem && named_entries(list) <= 1)
            name = name_in_folder(gathering, name, *stem, path);
        else if (is_for_yolo)
            name = name_for_yolo(name, shared_length, path);
        gather_entry(gathering, source, list, entry, name, &own);
        pass_on(gathering, &own, report);
    }
    return true;
}

typedef struct {
    BoxGathering *gathering;
    const BoxSource *source;
} FolderGathering;

static bool gather_file(void *context, ScannedFile *file, Report *report) {
    BoxGathering *gathering = ((FolderGathering *)context)->gathering;
    const BoxSource *source = ((FolderGathering *)context)->source;
    const BoxFolder *folder = &source->catalogue.folder;
    Span stem = names_text(&folder->stems, file->stem);
    bool is_read = box_folder_file(folder, file->stem, &file->report) && !failed(&file->report);
    // An image without objects belongs to a set too.
    if (is_read && !file->list.entries.count)
        box_list_entry(&file->list, span_of(""), &file->report);
    pass_on(gathering, &file->report, report);
    return !is_read || (box_set_add_classes(gathering->set, &file->list, report) &&
                        gather_list(gathering, source, &file->list, &stem, report));
}

static void gather_by_image(BoxGathering *gathering, BoxSource *source, Report *report) {
    const SizedInput *inputs = gathering->inputs;
    size_t count = gathering->input_count;
    InputName *names = array_of_zeros(count, sizeof *names, report);
    for (size_t i = 0; names && i < count; i++)
        names[i] = inputs[i].name;
    if (names && box_source_survey(source, names, count, report))
        box_set_add_source(gathering->set, &source->catalogue, report);
    for (const SizedInput *input = inputs; input < inputs + count && !failed(report); input++) {
        Report own = {0}, named = {0};
        ImageBoxes image = {0};
        if (input->shape.width && box_source_open_image(source, input->name, input->shape,
                                                        input->scan_corner, &image, &own))
            add_to_set(gathering, &image, span_of(input->name.relative_path), &own);
        image_boxes_close(&image);
        gathering->has_unfit_images |= !input->shape.width || (failed(&own) && !own.names_its_file);
        report_merge(&named, &own, input->name.path);
        pass_on(gathering, &named, report);
    }
    if (!failed(report))
        box_source_conclude(source, report);
    free(names);
}

bool gather_boxes(BoxGathering *gathering, BoxSource *source, Report *report) {
    const Catalogue *catalogue = &source->catalogue;
    const char *output = gathering->settings->output;
    if (failed(&catalogue->unreadable))
        report_merge(report, &catalogue->unreadable, NULL);
    else if (gathering->settings->images || source->options.is_data_set)
        gather_by_image(gathering, source, report);
    else if (catalogue->is_folder)
        scan_box_folder(&catalogue->folder, &source->options, gather_file,
                        &(FolderGathering){gathering, source}, report);
    else if (box_set_add_source(gathering->set, catalogue, report))
        gather_list(gathering, source, &catalogue->list, NULL, report);
    gathering->replaces_a_source |= output && lead_to_one_place(output, catalogue->path);
    gathering->source_count++;
    return !failed(report);
}

bool gathering_finish(BoxGathering *gathering, const ClassNames *names, Report *report) {
    free(gathering->boxes.items);
    // An image that does not fit suggests that the wrong images were given.
    if ((gathering->has_failures && gathering->replaces_a_source) ||
        (gathering->has_unfit_images && gathering->settings->output))
        fail_at(
            report, gathering->settings->output, 0,
            "it is not written, since it would lack the boxes that failed above; correct or remove those");
    return !failed(report) && box_set_finish(gathering->set, names, report);
}
