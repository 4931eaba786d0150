#include "ops/predictions.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/paths.h"
#include "codec/source.h"
#include "rects/folder_scan.h"
#include "rects/overlap.h"

enum {
    // The numbering of classes is settled on a sample, which ends at either of these sizes.
    MAX_VOTES = 400,
    MAX_VOTING_IMAGES = 1000,
    SAMPLE_SPREAD = 64, // The sample is taken at this many places among the inputs.
};

// The box reader's advice may name options that apply to the ground truth, but not to predictions.
static void amend_advice(Report *report) {
    size_t length = strlen(report->cause);
    if (strstr(report->cause, "--columns") || strstr(report->cause, "--rects-format"))
        snprintf(report->cause + length, sizeof report->cause - length,
                 " (for the truth; predictions need a header, such as file,x,y,w,h,score,class)");
}

static const BoxList *coco_of(const BoxSource *truth) {
    const BoxList *list = &truth->catalogue.list;
    return list->is_coco && !truth->coco_images ? list : &truth->options.coco_images;
}

// The reader gets the truth's images but not its classes, which the numbering gives out later.
static void borrow_options(Predictions *predictions, bool reads_shapes) {
    const BoxOptions *truth = &predictions->truth->options;
    BoxOptions *own = &predictions->source.options;
    *own = (BoxOptions){.format = is_yolo_with_shapes(truth->format) ? truth->format : BOXES_DETECT,
                        .class_names = truth->class_names,
                        .coco_images = *coco_of(predictions->truth),
                        .threads = truth->threads,
                        .reads_shapes = reads_shapes};
    own->class_names.names = own->coco_images.class_keys = (Names){0};
    own->class_names.name_of_class.count = own->coco_images.classes.count = 0;
}

static void note_list(Predictions *predictions, const BoxList *list, Report *report) {
    predictions->has_shapes = predictions->has_shapes || has_silhouettes(list, &list->boxes);
    predictions->is_coco |= list->is_coco;
    numbering_note_predictions(&predictions->numbering, list, report);
}

static bool note_file(void *context, ScannedFile *file, Report *report) {
    note_list(context, &file->list, report);
    return pass_on_failure_of_system(&file->report, report);
}

// The truth's shapes are read only once they are known to be needed, so that neither their size nor
// their faults hinder a review of boxes.
static bool read_shapes_of(BoxSource *truth, Report *report) {
    Catalogue *catalogue = &truth->catalogue;
    if (truth->options.reads_shapes)
        return true;
    truth->options.reads_shapes = true;
    if (catalogue->is_folder)
        return true;
    const char *path = catalogue->path;
    catalogue_close(catalogue);
    *catalogue = (Catalogue){0};
    return catalogue_open(catalogue, path, false, &truth->options, report);
}

static bool are_among_names(const Numbering *numbering, const ClassNames *names) {
    for (size_t i = 0; i < numbering->classes.count; i++) {
        TrueClass known = numbering->classes.items[i];
        uint32_t name = (size_t)known.id < names->name_of_class.count
                            ? names->name_of_class.items[known.id]
                            : NO_NAME;
        if (name == NO_NAME || known.bones ||
            !same_span(known.name, names_text(&names->names, name)))
            return false;
    }
    return true;
}

// COCO's results go by COCO's categories, unless --names says the same and perhaps more. Other
// numbers go by --names first.
static bool list_true_classes(Predictions *predictions, Report *report) {
    const ClassNames *names = &predictions->truth->options.class_names;
    Numbering *numbering = &predictions->numbering;
    if (predictions->is_coco || !names->name_of_class.count)
        numbering_take_categories(numbering, coco_of(predictions->truth), report);
    if (!are_among_names(numbering, names))
        return !failed(report);
    numbering->classes.count = 0;
    return numbering_take_names(numbering, names, report);
}

bool predictions_open(Predictions *predictions, const PredictionOptions *options, BoxSource *truth,
                      Report *report) {
    BoxSource *source = &predictions->source;
    predictions->truth = truth;
    predictions->has_stated_offset = options->class_offset != UNSTATED_OFFSET;
    predictions->numbering.offset = predictions->has_stated_offset ? options->class_offset : 0;
    source->min_score = truth->min_score;
    borrow_options(predictions, options->reads_shapes);
    catalogue_open(&source->catalogue, options->path,
                   options->recursive || truth->options.is_data_set, &source->options, report);
    // No image could be judged, so the cause is given once.
    if (failed(&source->catalogue.unreadable))
        report_merge(report, &source->catalogue.unreadable, NULL);
    if (failed(report)) {
        amend_advice(report);
        return false;
    }
    box_source_check_scores(source, report);
    note_list(predictions, &source->catalogue.list, report);
    scan_box_folder(&source->catalogue.folder, &source->options, note_file, predictions, report);
    if (failed(report) || (predictions->has_shapes && !read_shapes_of(truth, report)))
        return false;
    borrow_options(predictions, options->reads_shapes);
    return list_true_classes(predictions, report);
}

void predictions_close(Predictions *predictions) {
    catalogue_close(&predictions->source.catalogue);
    numbering_release(&predictions->numbering);
}

// Leaves `shape` alone if the catalogue states no size. Returns whether its boxes are fractions.
static bool look_up_size(const Catalogue *catalogue, InputName name, Shape *shape, Report *report) {
    BoxList own = {0};
    BoxSelection selection;
    bool in_fractions = false;
    if (catalogue_select(catalogue, path_for_matching(name), &own, &selection, report)) {
        for (size_t i = 0; i < COUNT_OF(selection.entries); i++) {
            if (selection.entries[i] == NO_NAME)
                continue;
            const Entry *entry = &selection.list->entries.items[selection.entries[i]];
            in_fractions |= selection.list->in_fractions && entry->count;
            if (entry->width >= 1 && entry->width <= FARTHEST_POINT && entry->height >= 1 &&
                entry->height <= FARTHEST_POINT)
                *shape = (Shape){.width = (size_t)entry->width, .height = (size_t)entry->height};
        }
    }
    box_list_release(&own);
    return in_fractions;
}

bool find_stated_shape(const Predictions *predictions, InputName name, Shape *shape,
                       Report *report) {
    *shape = (Shape){0};
    bool is_needed = look_up_size(&predictions->source.catalogue, name, shape, report);
    amend_advice(report);
    is_needed |= look_up_size(&predictions->truth->catalogue, name, shape, report);
    return !failed(report) &&
           (shape->width || !is_needed ||
            fail(report, "its boxes are fractions of the image, whose size is not stated; name the "
                         "images before the truth, and add --no-pictures"));
}

// Only a regular file can be read here and again later.
static bool read_shape(InputName name, const ReadOptions *read, Shape *shape, ScanCorner *corner,
                       Report *report) {
    struct stat status;
    if (!name.path || is_standard_stream(name.path) || stat(name.path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return false;
    FileBuffer file = {0};
    Source source = {0};
    Report own = {0};
    ReadOptions options = *read;
    options.path = name.path;
    bool is_read =
        file_map(&file, name.path, &own) && source_open(&source, file.bytes, &options, &own);
    if (is_read) {
        *shape = source_upright_shape(&source);
        *corner = source.scan_corner;
    }
    pass_on_failure_of_system(&own, report);
    source_close(&source);
    file_release(&file);
    return is_read;
}

// Returns whether the image has predictions. Whatever is wrong with it is reported in its turn. All
// predictions vote, so that the outcome does not depend on --min-score.
static bool take_votes(Predictions *predictions, InputName name, const ReadOptions *read,
                       Report *report) {
    const Catalogue *catalogue = &predictions->source.catalogue;
    const char *path = path_for_matching(name);
    if (catalogue_entry_of(catalogue, path) == NO_NAME &&
        unnamed_entry(&catalogue->list) == NO_NAME)
        return false;
    Report own = {0};
    Shape shape;
    ScanCorner corner = {0};
    ImageBoxes truth = {0}, guesses = {0};
    if (((read && read_shape(name, read, &shape, &corner, report)) ||
         find_stated_shape(predictions, name, &shape, &own)) &&
        image_boxes_open(&guesses, catalogue, path, shape, corner, NAN, &own) &&
        image_boxes_open(&truth, &predictions->truth->catalogue, path, shape, corner, NAN, &own))
        numbering_vote(&predictions->numbering, &truth, &guesses, report);
    pass_on_failure_of_system(&own, report);
    image_boxes_close(&truth);
    image_boxes_close(&guesses);
    return true;
}

static bool settle_numbering(Predictions *predictions, const InputName *inputs, size_t count,
                             const ReadOptions *read, Report *report) {
    Numbering *numbering = &predictions->numbering;
    if (predictions->has_stated_offset || !numbering_is_in_doubt(numbering))
        return true;
    size_t stride = divide_up(count, SAMPLE_SPREAD), images = 0;
    for (size_t first = 0;
         first < stride && images < MAX_VOTING_IMAGES && numbering->vote_count < MAX_VOTES; first++)
        for (size_t i = first; i < count && !failed(report); i += stride)
            images += take_votes(predictions, inputs[i], read, report);
    // Without predictions for these images there is nothing to get wrong.
    return !failed(report) &&
           (!images ||
            numbering_choose(numbering,
                             predictions->is_coco == predictions->truth->catalogue.list.is_coco,
                             predictions->source.catalogue.path, report));
}

bool predictions_survey(Predictions *predictions, const InputName *inputs, size_t count,
                        const ReadOptions *read, Report *report) {
    return box_source_match(&predictions->source, inputs, count, report) &&
           settle_numbering(predictions, inputs, count, read, report) &&
           numbering_apply(&predictions->numbering, &predictions->source.catalogue.list, report);
}

bool predictions_open_image(const Predictions *predictions, InputName name, Shape shape,
                            ScanCorner corner, ImageBoxes *image, Report *report) {
    if (box_source_open_image(&predictions->source, name, shape, corner, image, report))
        return numbering_apply(&predictions->numbering, &image->own, report);
    amend_advice(report);
    return false;
}
