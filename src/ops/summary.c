#include "ops/summary.h"

#include <math.h>
#include <stdio.h>

#include "base/log.h"

enum {
    MAX_LOGGED_CONFUSIONS = 5,
};

static void count_kinds(const ImageBoxes *image, size_t kinds[SILHOUETTE_KIND_COUNT]) {
    for (size_t i = 0; i < image->boxes.count; i++)
        kinds[silhouette_kind(image->list, &image->boxes.items[i])]++;
}

// `numbers` gives each of the image's classes its number in the totals.
static void add_predictions(Summary *summary, const JudgedImage *image, const uint32_t *numbers,
                            Report *report) {
    const Boxes *boxes = &image->predictions->boxes;
    const Judgement *judgements = image->judgements + image->truth->boxes.count;
    for (size_t i = 0; i < boxes->count && !failed(report); i++) {
        Judgement judgement = judgements[i];
        if (judgement.rank >= MAX_RANKED_PREDICTIONS) {
            summary->unranked_count++;
            continue;
        }
        RankedPrediction ranked = {.score = fmin(boxes->items[i].score, INFINITY),
                                   .image = image->place,
                                   .rank = (uint16_t)judgement.rank,
                                   .finds_at = judgement.finds_at,
                                   .is_ignored_at = judgement.is_ignored_at};
        (void)ARRAY_APPEND(summary->ranked.items[numbers[judgement.class_number]], ranked, report);
    }
}

bool summary_add(Summary *summary, const JudgedImage *image, Report *report) {
    const Findings *findings = image->findings;
    uint32_t *numbers = array_of_zeros(findings->classes.count, sizeof *numbers, report);
    if (!numbers)
        return false;
    pthread_mutex_lock(&summary->lock);
    for (uint32_t i = 0; i < findings->classes.count && ARRAY_RESERVE(summary->ranked, 1, report);
         i++) {
        numbers[i] = add_to_class(&summary->totals, names_text(&findings->class_names, i),
                                  findings->classes.items[i], report);
        if (numbers[i] == summary->ranked.count)
            summary->ranked.items[summary->ranked.count++] = (RankedPredictions){0};
    }
    for (size_t i = 0; i < findings->confusions.count && !failed(report); i++) {
        Confusion confusion = findings->confusions.items[i];
        confusion.truth = numbers[confusion.truth];
        confusion.predicted = numbers[confusion.predicted];
        (void)ARRAY_APPEND(summary->totals.confusions, confusion, report);
    }
    add_predictions(summary, image, numbers, report);
    count_kinds(image->truth, summary->true_kinds);
    count_kinds(image->predictions, summary->predicted_kinds);
    summary->image_count += !failed(report);
    pthread_mutex_unlock(&summary->lock);
    free(numbers);
    return !failed(report);
}

typedef struct {
    Summary *summary;
    const uint32_t *places;
} Finishing;

static void finish_class(void *context, size_t index, size_t worker) {
    (void)worker;
    const Finishing *finishing = context;
    Summary *summary = finishing->summary;
    BoxCounts counts = summary->totals.classes.items[index];
    summary->classes.items[finishing->places[index]] = (ClassSummary){
        .name = names_text(&summary->totals.class_names, (uint32_t)index).start,
        .counts = counts,
        .ap = average_precision(&summary->ranked.items[index], counts.found + counts.missed)};
}

// The mean leaves out the classes that have no object to find.
static AveragePrecision mean_over_classes(const Summary *summary) {
    AveragePrecision sum = {0};
    double count = 0;
    for (size_t i = 0; i < summary->classes.count; i++) {
        AveragePrecision ap = summary->classes.items[i].ap;
        if (!isnan(ap.mean))
            sum.mean += ap.mean, sum.at_50 += ap.at_50, sum.at_75 += ap.at_75, count++;
    }
    count = count > 0 ? count : NAN;
    return (AveragePrecision){
        .mean = sum.mean / count, .at_50 = sum.at_50 / count, .at_75 = sum.at_75 / count};
}

static int compare_cells(const void *a, const void *b) {
    const Confusion *first = a, *second = b;
    if (first->truth != second->truth)
        return first->truth < second->truth ? -1 : 1;
    return (first->predicted > second->predicted) - (first->predicted < second->predicted);
}

// Each class starts with three cells: found, missed and false. A confusion then takes one object
// from the missed of one class, and one prediction from the false of another.
static void make_matrix(Summary *summary, const uint32_t *places, Report *report) {
    const Confusions *confusions = &summary->totals.confusions;
    size_t classes = summary->classes.count, count = 3 * classes;
    if (!count || !ARRAY_RESERVE(summary->matrix, count + confusions->count, report))
        return;
    Confusion *cells = summary->matrix.items, *missed = cells + classes, *wrong = missed + classes;
    for (uint32_t i = 0; i < classes; i++) {
        BoxCounts counts = summary->classes.items[i].counts;
        cells[i] = (Confusion){.truth = i, .predicted = i, .count = counts.found};
        missed[i] = (Confusion){.truth = i, .predicted = NO_NAME, .count = counts.missed};
        wrong[i] = (Confusion){.truth = NO_NAME, .predicted = i, .count = counts.false_alarms};
    }
    for (size_t i = 0; i < confusions->count; i++) {
        Confusion cell = confusions->items[i];
        cell.truth = places[cell.truth], cell.predicted = places[cell.predicted];
        missed[cell.truth].count -= cell.count;
        wrong[cell.predicted].count -= cell.count;
        cells[count++] = cell;
    }
    qsort(cells, count, sizeof *cells, compare_cells);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept && compare_cells(&cells[kept - 1], &cells[i]) == 0)
            cells[kept - 1].count += cells[i].count;
        else if (cells[i].count)
            cells[kept++] = cells[i];
    summary->matrix.count = kept;
}

bool summary_finish(Summary *summary, Report *report) {
    if (summary->is_finished)
        return true;
    Report own = {0};
    size_t count = summary->totals.classes.count;
    ClassOrder order = {0};
    summary->classes.count = 0;
    if (order_by_name(&order, &summary->totals.class_names, &own) &&
        ARRAY_RESERVE(summary->classes, count, &own)) {
        summary->classes.count = count;
        thread_pool_run(summary->threads, count, finish_class,
                        &(Finishing){.summary = summary, .places = order.places});
        summary->all =
            (ClassSummary){.counts = summary->totals.counts, .ap = mean_over_classes(summary)};
        make_matrix(summary, order.places, &own);
    }
    free(order.numbers);
    report_merge(report, &own, NULL);
    return summary->is_finished = !failed(&own);
}

static size_t shapes_among(const size_t kinds[SILHOUETTE_KIND_COUNT]) {
    return kinds[SILHOUETTE_ORIENTED_BOX] + kinds[SILHOUETTE_MASK];
}

static bool has_measured_shapes(const Summary *summary) {
    return summary->overlap == OVERLAP_OF_SHAPES && shapes_among(summary->true_kinds) &&
           shapes_among(summary->predicted_kinds);
}

const char *summary_measured(const Summary *summary) {
    return !has_measured_shapes(summary) ? "boxes"
           : summary->true_kinds[SILHOUETTE_MASK] || summary->predicted_kinds[SILHOUETTE_MASK]
               ? "masks"
               : "oriented boxes";
}

size_t summary_without_shape(const Summary *summary) {
    return has_measured_shapes(summary)
               ? summary->true_kinds[SILHOUETTE_BOX] + summary->predicted_kinds[SILHOUETTE_BOX]
               : 0;
}

static double share_of(size_t part, size_t rest) {
    return part + rest ? (double)part / (double)(part + rest) : NAN;
}

double precision_of(BoxCounts counts) {
    return share_of(counts.found, counts.false_alarms);
}

double recall_of(BoxCounts counts) {
    return share_of(counts.found, counts.missed);
}

static const char *share_text(double share, char text[16]) {
    snprintf(text, 16, "%.3f", share);
    return isnan(share) ? "-" : text;
}

static const char *shown_name(const ClassSummary *row) {
    return !row->name ? "(all)" : *row->name ? row->name : "(no class)";
}

// The name comes last, where its width cannot upset the columns.
static void log_row(const ClassSummary *row) {
    BoxCounts counts = row->counts;
    char texts[5][16];
    log_message(LOG_NOTICE, "%5s %5s %5s %7zu %7zu %7zu %9s %6s  %s",
                share_text(row->ap.mean, texts[0]), share_text(row->ap.at_50, texts[1]),
                share_text(row->ap.at_75, texts[2]), counts.found, counts.false_alarms,
                counts.missed, share_text(precision_of(counts), texts[3]),
                share_text(recall_of(counts), texts[4]), shown_name(row));
}

static void log_what_was_measured(const Summary *summary) {
    BoxCounts all = summary->all.counts;
    char rest[96] = "";
    if (summary_without_shape(summary))
        snprintf(rest, sizeof rest, ", and on boxes for the %zu without one",
                 summary_without_shape(summary));
    log_message(LOG_NOTICE, "overlap was measured on %s%s%s", summary_measured(summary), rest,
                has_measured_shapes(summary) ? "; --overlap boxes gives the AP of boxes" : "");
    if (summary->unranked_count)
        log_message(
            LOG_NOTICE,
            "as in COCO, AP takes the best %d predictions of a class in an image, which leaves out %zu",
            MAX_RANKED_PREDICTIONS, summary->unranked_count);
    if (all.crowds)
        log_message(LOG_NOTICE, "%zu %s neither found nor missed", all.crowds,
                    all.crowds == 1 ? "crowd is" : "crowds are");
    if (all.difficult)
        log_message(LOG_NOTICE, "%zu difficult %s neither found nor missed", all.difficult,
                    all.difficult == 1 ? "object is" : "objects are");
}

static void log_confusions(const Summary *summary) {
    const Confusion *worst[MAX_LOGGED_CONFUSIONS] = {0};
    for (size_t i = 0; i < summary->matrix.count; i++) {
        const Confusion *cell = &summary->matrix.items[i];
        if (cell->truth == cell->predicted || cell->truth == NO_NAME || cell->predicted == NO_NAME)
            continue;
        size_t place = 0;
        while (place < COUNT_OF(worst) && worst[place] && worst[place]->count >= cell->count)
            place++;
        for (; place < COUNT_OF(worst); place++) {
            const Confusion *displaced = worst[place];
            worst[place] = cell, cell = displaced;
        }
    }
    for (size_t i = 0; i < COUNT_OF(worst) && worst[i]; i++)
        log_message(LOG_NOTICE, "%s was taken for %s %zu %s",
                    shown_name(&summary->classes.items[worst[i]->truth]),
                    shown_name(&summary->classes.items[worst[i]->predicted]), worst[i]->count,
                    worst[i]->count == 1 ? "time" : "times");
}

void summary_log(const Summary *summary) {
    if (!summary->classes.count)
        return;
    log_what_was_measured(summary);
    log_confusions(summary);
    log_message(LOG_NOTICE, "%5s %5s %5s %7s %7s %7s %9s %6s  %s", "AP", "AP50", "AP75", "found",
                "false", "missed", "precision", "recall", "class");
    bool shares_a_class = false;
    for (size_t i = 0; i < summary->classes.count; i++) {
        BoxCounts counts = summary->classes.items[i].counts;
        log_row(&summary->classes.items[i]);
        shares_a_class |= counts.boxes && counts.found + counts.false_alarms;
    }
    log_row(&summary->all);
    if (summary->all.counts.false_alarms && summary->all.counts.missed && !shares_a_class)
        log_message(LOG_WARNING, "the predictions and the truth have no class in common; if one "
                                 "has numbers for classes, name them with --names");
}

void summary_release(Summary *summary) {
    findings_release(&summary->totals);
    for (size_t i = 0; i < summary->ranked.count; i++)
        free(summary->ranked.items[i].items);
    free(summary->ranked.items);
    free(summary->classes.items);
    free(summary->matrix.items);
}
