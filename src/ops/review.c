#include "ops/review.h"

#include "rects/formats/number.h"

// These are sky blue, vermilion, yellow and reddish purple, from Okabe and Ito's palette.
const Rgb verdict_colours[VERDICT_NONE] = {
    {86, 180, 233}, {213, 94, 0}, {240, 228, 66}, {204, 121, 167}};

Review *review_open(const ReviewOptions *options, BoxSource *truth, Report *report) {
    Review *review = array_of_zeros(1, sizeof *review, report);
    if (!review)
        return NULL;
    review->keeps_scores = options->keeps_scores;
    review->summary = (Summary){.lock = PTHREAD_MUTEX_INITIALIZER,
                                .threads = thread_pool_create(options->threads),
                                .overlap = options->overlap,
                                .min_iou = options->min_iou,
                                .min_score = truth->min_score};
    if ((review->summary.threads || fail_out_of_memory(report)) &&
        predictions_open(&review->predictions, &options->predictions, truth, report))
        return review;
    review_close(review);
    return NULL;
}

void review_close(Review *review) {
    if (!review)
        return;
    predictions_close(&review->predictions);
    thread_pool_destroy(review->summary.threads);
    summary_release(&review->summary);
    names_release(&review->images);
    free(review);
}

typedef struct {
    double id;       // It is infinite unless the image has a COCO id that is a number.
    const char *key; // This is its COCO id, or else its path.
    const char *path;
} ImageKey;

static int compare_images(const void *a, const void *b) {
    const ImageKey *first = a, *second = b;
    return first->id != second->id ? (first->id < second->id ? -1 : 1)
                                   : strcmp(first->key, second->key);
}

// COCO's evaluation takes images in the order of their ids, and that order decides between equal
// scores.
static bool order_images(Review *review, const InputName *inputs, size_t count, Report *report) {
    const Catalogue *truth = &review->predictions.truth->catalogue;
    ImageKey *keys = array_of_zeros(count, sizeof *keys, report);
    if (!keys)
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *path = path_for_matching(inputs[i]);
        uint32_t entry = truth->list.is_coco ? catalogue_entry_of(truth, path) : NO_NAME;
        Span key = entry == NO_NAME ? span_of(path) : names_text(&truth->list.entry_keys, entry);
        double id;
        bool is_numbered = entry != NO_NAME && parse_number(key, &id) && isfinite(id);
        keys[i] = (ImageKey){.id = is_numbered ? id : INFINITY, .key = key.start, .path = path};
    }
    qsort(keys, count, sizeof *keys, compare_images);
    for (size_t i = 0; i < count && !failed(report); i++)
        names_add(&review->images, span_of(keys[i].path), report);
    free(keys);
    return !failed(report);
}

bool review_survey(Review *review, const InputName *inputs, size_t count, const ReadOptions *read,
                   Report *report) {
    return predictions_survey(&review->predictions, inputs, count, read, report) &&
           order_images(review, inputs, count, report);
}

static uint32_t count_box(const ImageBoxes *image, size_t index, BoxCounts counts,
                          Findings *findings, Report *report) {
    return add_to_class(findings, class_name(image->list, image->boxes.items[index].class_number),
                        counts, report);
}

bool count_by_class(const ImageBoxes *image, Findings *findings, Report *report) {
    for (size_t i = 0; i < image->boxes.count && !failed(report); i++)
        count_box(image, i, (BoxCounts){.boxes = 1}, findings, report);
    return !failed(report);
}

// The label of an ignored object says why it is ignored.
static uint32_t title_for(BoxList *own, const BoxList *list, const Box *box, Verdict verdict,
                          Report *report) {
    Span name = class_name(list, box->class_number);
    if (verdict != VERDICT_IGNORED)
        return names_add(&own->titles, name, report);
    const char *reason = box->is_crowd ? " (crowd)" : " (difficult)";
    char *text = array_of_zeros(name.length + strlen(reason) + 1, 1, report);
    if (!text)
        return NO_NAME;
    stpcpy(mempcpy(text, name.start, name.length), reason);
    uint32_t title = names_add(&own->titles, span_of(text + !name.length), report);
    free(text);
    return title;
}

static uint32_t class_for_verdict(BoxList *own, const BoxList *list, const Box *box,
                                  Verdict verdict, Report *report) {
    uint32_t title = title_for(own, list, box, verdict, report);
    uint32_t key[] = {'A' + verdict, title}, had = (uint32_t)own->classes.count;
    uint32_t number = box_list_class(own, (Span){(const char *)key, sizeof key}, report);
    if (number == had) {
        uint32_t bones = class_bones(list, box->class_number);
        own->classes.items[number] =
            (BoxClass){.title = title,
                       .colour = verdict,
                       .keypoint_names = NO_NAME,
                       .bones = copy_title(&own->titles, list, bones, report)};
    }
    return number;
}

static void show(const ImageBoxes *image, const Judgement *judgements, Verdict verdict,
                 ImageBoxes *shown, Report *report) {
    Placement whole = placement_of_input(image->shape);
    for (size_t i = 0; i < image->boxes.count && !failed(report); i++) {
        if (judgements[i].verdict != verdict)
            continue;
        Box box = image->boxes.items[i];
        box.figure = follow_figure_of(image, &box, &whole, &shown->own.figures, report);
        box.class_number = class_for_verdict(&shown->own, image->list, &box, verdict, report);
        (void)ARRAY_APPEND(shown->boxes, box, report);
    }
}

// A later box covers an earlier one, and where there is no room for every label, the earlier ones
// get it.
static bool show_verdicts(const JudgedImage *image, ImageBoxes *shown, Report *report) {
    const Judgement *of_predictions = image->judgements + image->truth->boxes.count;
    shown->list = &shown->own;
    show(image->truth, image->judgements, VERDICT_IGNORED, shown, report);
    show(image->truth, image->judgements, VERDICT_MISSED, shown, report);
    show(image->predictions, of_predictions, VERDICT_FOUND, shown, report);
    show(image->predictions, of_predictions, VERDICT_FALSE, shown, report);
    return !failed(report) && image_boxes_index(shown, image->truth->shape, report);
}

static bool number_classes(const ImageBoxes *image, size_t boxes_each, Judgement *judgements,
                           Findings *findings, Report *report) {
    for (size_t i = 0; i < image->boxes.count && !failed(report); i++)
        judgements[i].class_number =
            count_box(image, i, (BoxCounts){.boxes = boxes_each}, findings, report);
    return !failed(report);
}

static bool count_verdicts(const JudgedImage *image, bool keeps_scores, Findings *findings,
                           Report *report) {
    const Boxes *truth = &image->truth->boxes, *predictions = &image->predictions->boxes;
    for (size_t i = 0; i < truth->count; i++) {
        Judgement judgement = image->judgements[i];
        bool is_ignored = judgement.verdict == VERDICT_IGNORED, is_crowd = truth->items[i].is_crowd;
        add_to_class_number(findings, judgement.class_number,
                            (BoxCounts){.missed = judgement.verdict == VERDICT_MISSED,
                                        .crowds = is_ignored && is_crowd,
                                        .difficult = is_ignored && !is_crowd});
    }
    for (size_t i = 0; i < predictions->count && !failed(report); i++) {
        Judgement judgement = image->judgements[truth->count + i];
        if (judgement.verdict == VERDICT_NONE)
            continue;
        bool is_found = judgement.verdict == VERDICT_FOUND;
        add_to_class_number(findings, judgement.class_number,
                            (BoxCounts){.found = is_found, .false_alarms = !is_found});
        if (keeps_scores)
            (void)ARRAY_APPEND(findings->scores,
                               ((ScoredPrediction){.score = predictions->items[i].score,
                                                   .class_number = judgement.class_number,
                                                   .is_found = is_found}),
                               report);
        if (judgement.confused_with != NO_NAME)
            (void)ARRAY_APPEND(
                findings->confusions,
                ((Confusion){.truth = image->judgements[judgement.confused_with].class_number,
                             .predicted = judgement.class_number,
                             .count = 1}),
                report);
    }
    return !failed(report);
}

bool review_image(Review *review, InputName name, const ImageBoxes *truth, ImageBoxes *shown,
                  Findings *findings, Report *report) {
    Summary *summary = &review->summary;
    ImageBoxes predictions = {0};
    findings->is_judged = true;
    size_t truths = truth->boxes.count;
    Judgement *judgements =
        predictions_open_image(&review->predictions, name, truth->shape, truth->scan_corner,
                               &predictions, report)
            ? array_of_zeros(truths + predictions.boxes.count, sizeof *judgements, report)
            : NULL;
    JudgedImage image = {.place = names_find(&review->images, span_of(path_for_matching(name))),
                         .truth = truth,
                         .predictions = &predictions,
                         .judgements = judgements,
                         .findings = findings};
    bool is_judged =
        judgements && number_classes(truth, 1, judgements, findings, report) &&
        number_classes(&predictions, 0, judgements + truths, findings, report) &&
        judge_boxes(truth, &predictions, summary->overlap, summary->min_iou, judgements, report) &&
        count_verdicts(&image, review->keeps_scores, findings, report) &&
        (!shown || show_verdicts(&image, shown, report)) && summary_add(summary, &image, report);
    free(judgements);
    image_boxes_close(&predictions);
    return is_judged;
}
