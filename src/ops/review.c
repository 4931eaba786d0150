#include "ops/review.h"

#include <stdio.h>

#include "base/log.h"

// These are sky blue, vermilion and yellow, from Okabe and Ito's palette.
const Rgb verdict_colours[VERDICT_NONE] = {{86, 180, 233}, {213, 94, 0}, {240, 228, 66}};

// The box reader's advice may name options that apply to the ground truth, but not to predictions.
static void amend_advice(Report *report) {
    size_t length = strlen(report->cause);
    if (strstr(report->cause, "--columns") || strstr(report->cause, "--rects-format"))
        snprintf(report->cause + length, sizeof report->cause - length,
                 " (for the truth; predictions need a header, such as file,x,y,w,h,score,class)");
}

Review *review_open(const char *path, const BoxSource *truth, double min_iou, bool recursive,
                    Report *report) {
    Review *review = array_of_zeros(1, sizeof *review, report);
    if (!review)
        return NULL;
    pthread_mutex_init(&review->lock, NULL);
    review->min_iou = min_iou;
    BoxSource *source = &review->predictions;
    const BoxList *list = &truth->catalogue.list;
    BoxFormat format = truth->options.format;
    source->min_score = truth->min_score;
    source->options = (BoxOptions){
        .format = is_yolo_with_shapes(format) ? format : BOXES_DETECT,
        .class_names = truth->options.class_names,
        .coco_images = list->is_coco && !truth->coco_images ? *list : truth->options.coco_images,
        .threads = truth->options.threads,
        .reads_shapes = truth->options.reads_shapes};
    if (catalogue_open(&source->catalogue, path, recursive || truth->options.is_data_set,
                       &source->options, report)) {
        box_source_check_scores(source, report);
        return review;
    }
    amend_advice(report);
    review_close(review);
    return NULL;
}

void review_close(Review *review) {
    if (!review)
        return;
    catalogue_close(&review->predictions.catalogue);
    names_release(&review->classes);
    free(review->totals.classes.items);
    free(review);
}

// `names` numbers the classes of the findings, which refer to `name` without copying it.
static void add_to_class(Findings *findings, Names *names, Span name, BoxCounts more,
                         Report *report) {
    uint32_t number =
        ARRAY_RESERVE(findings->classes, 1, report) ? names_add(names, name, report) : NO_NAME;
    if (number == findings->classes.count)
        findings->classes.items[findings->classes.count++] = (ClassCounts){name.start, more};
    else if (number != NO_NAME)
        add_counts(&findings->classes.items[number].counts, more);
}

static void count_boxes(const ImageBoxes *image, Findings *findings, Names *names, Report *report) {
    for (size_t i = 0; i < image->boxes.count && !failed(report); i++)
        add_to_class(findings, names, class_name(image->list, image->boxes.items[i].class_number),
                     (BoxCounts){.boxes = 1}, report);
}

bool count_by_class(const ImageBoxes *image, Findings *findings, Report *report) {
    Names names = {0};
    count_boxes(image, findings, &names, report);
    names_release(&names);
    return !failed(report);
}

static uint32_t class_for_verdict(BoxList *own, const BoxList *list, uint32_t class_number,
                                  Verdict verdict, Report *report) {
    uint32_t title = names_add(&own->titles, class_name(list, class_number), report);
    uint32_t key[] = {'A' + verdict, title}, had = (uint32_t)own->classes.count;
    uint32_t number = box_list_class(own, (Span){(const char *)key, sizeof key}, report);
    if (number == had) {
        uint32_t bones = class_bones(list, class_number);
        own->classes.items[number] =
            (BoxClass){.title = title,
                       .colour = verdict,
                       .keypoint_names = NO_NAME,
                       .bones = copy_title(&own->titles, list, bones, report)};
    }
    return number;
}

static void show(const ImageBoxes *image, const uint8_t *verdicts, Verdict verdict,
                 ImageBoxes *shown, Report *report) {
    Placement whole = placement_of_input(image->shape);
    for (size_t i = 0; i < image->boxes.count && !failed(report); i++) {
        if (verdicts[i] != verdict)
            continue;
        Box box = image->boxes.items[i];
        box.class_number =
            class_for_verdict(&shown->own, image->list, box.class_number, verdict, report);
        box.figure = follow_figure_of(image, &box, &whole, &shown->own.figures, report);
        (void)ARRAY_APPEND(shown->boxes, box, report);
    }
}

static void count_verdicts(const ImageBoxes *truth, const ImageBoxes *shown, Findings *findings,
                           Report *report) {
    Names names = {0};
    count_boxes(truth, findings, &names, report);
    for (size_t i = 0; i < shown->boxes.count && !failed(report); i++) {
        uint32_t number = shown->boxes.items[i].class_number,
                 verdict = shown->own.classes.items[number].colour;
        BoxCounts one = {.boxes = 0,
                         .found = verdict == VERDICT_FOUND,
                         .false_alarms = verdict == VERDICT_FALSE,
                         .missed = verdict == VERDICT_MISSED};
        add_to_class(findings, &names, class_name(shown->list, number), one, report);
        add_counts(&findings->counts, one);
    }
    names_release(&names);
}

static void add_to_summary(Review *review, const Findings *findings, Report *report) {
    pthread_mutex_lock(&review->lock);
    for (size_t i = 0; i < findings->classes.count && !failed(report); i++)
        add_to_class(&review->totals, &review->classes, span_of(findings->classes.items[i].name),
                     findings->classes.items[i].counts, report);
    pthread_mutex_unlock(&review->lock);
}

bool review_image(Review *review, InputName name, Shape shape, const ImageBoxes *truth,
                  ImageBoxes *shown, Findings *findings, Report *report) {
    ImageBoxes predictions = {0};
    uint8_t *verdicts = NULL;
    shown->list = &shown->own;
    findings->is_judged = true;
    if (!box_source_open_image(&review->predictions, name, shape, &predictions, report))
        amend_advice(report);
    else if ((verdicts = array_of_zeros(truth->boxes.count + predictions.boxes.count, 1, report)) &&
             judge_boxes(truth, &predictions, review->min_iou, verdicts, report)) {
        // Where there is no room for every label, the earlier ones get it.
        show(truth, verdicts, VERDICT_MISSED, shown, report);
        show(&predictions, verdicts + truth->boxes.count, VERDICT_FOUND, shown, report);
        show(&predictions, verdicts + truth->boxes.count, VERDICT_FALSE, shown, report);
    }
    if (!failed(report) && image_boxes_index(shown, shape, report))
        count_verdicts(truth, shown, findings, report);
    if (!failed(report))
        add_to_summary(review, findings, report);
    free(verdicts);
    image_boxes_close(&predictions);
    return !failed(report);
}

static const char *share_text(size_t part, size_t rest, char text[16]) {
    snprintf(text, 16, "%.3f", (double)part / (double)max_size(part + rest, 1));
    return part + rest ? text : "-";
}

// The name comes last, where its width cannot upset the columns.
static void log_row(BoxCounts counts, const char *name) {
    log_message(LOG_NOTICE, "%9zu %9zu %9zu %9s %9s  %s", counts.found, counts.false_alarms,
                counts.missed, share_text(counts.found, counts.false_alarms, (char[16]){0}),
                share_text(counts.found, counts.missed, (char[16]){0}),
                *name ? name : "(no class)");
}

static int compare_names(const void *a, const void *b, void *names) {
    return strcmp(names_text(names, *(const uint32_t *)a).start,
                  names_text(names, *(const uint32_t *)b).start);
}

void review_conclude(const Review *review, Report *report) {
    size_t count = review->totals.classes.count;
    uint32_t *order = count ? array_of_zeros(count, sizeof *order, report) : NULL;
    if (!order)
        return;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_names, (void *)&review->classes);
    BoxCounts all = {0};
    bool shares_a_class = false;
    log_message(LOG_NOTICE, "%9s %9s %9s %9s %9s  %s", "found", "false", "missed", "precision",
                "recall", "class");
    for (size_t i = 0; i < count; i++) {
        BoxCounts counts = review->totals.classes.items[order[i]].counts;
        log_row(counts, names_text(&review->classes, order[i]).start);
        add_counts(&all, counts);
        shares_a_class |= counts.boxes && counts.found + counts.false_alarms;
    }
    log_row(all, "(all)");
    if (all.false_alarms && all.missed && !shares_a_class)
        log_message(
            LOG_WARNING,
            "the predictions and the truth have no class in common; if one has numbers for classes, name them with --names");
    free(order);
}
