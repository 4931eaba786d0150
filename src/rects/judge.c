#include "rects/judge.h"

#include <math.h>

#include "rects/overlap_search.h"

// The boxes of each class fall into these groups.
typedef enum {
    GROUP_OBJECTS,
    GROUP_CROWDS,
    GROUP_DIFFICULT,
    GROUP_PREDICTIONS,
    GROUP_COUNT,
} Group;

#define LOWEST_THRESHOLD 0.5
#define HIGHEST_THRESHOLD 0.95

typedef struct {
    Silhouettes truth, predictions;
    Judgement *of_truth, *of_predictions;
    double min_iou, thresholds[THRESHOLD_COUNT];
    // This has the indices of the boxes, group after group and class after class. Predictions go
    // from best to worst. Group i ends at ends[i], and starts where the one before it ends.
    uint32_t *members, *ends;
    bool *is_taken;     // This says which true objects are found at `min_iou`.
    uint16_t *taken_at; // This says the same with a bit for each of AP's thresholds.
} Trial;

static size_t group_of_truth(const Trial *trial, size_t index) {
    const Box *box = &trial->truth.image->boxes.items[index];
    return (size_t)trial->of_truth[index].class_number * GROUP_COUNT + (box->is_crowd ? GROUP_CROWDS
                                                                        : box->is_difficult
                                                                            ? GROUP_DIFFICULT
                                                                            : GROUP_OBJECTS);
}

static size_t group_of_prediction(const Trial *trial, size_t index) {
    return (size_t)trial->of_predictions[index].class_number * GROUP_COUNT + GROUP_PREDICTIONS;
}

static void sort_into_groups(Trial *trial, const Ranked *order, size_t group_count) {
    size_t truths = trial->truth.image->boxes.count;
    size_t predictions = trial->predictions.image->boxes.count;
    uint32_t *next = trial->ends, start = 0;
    for (size_t i = 0; i < truths; i++)
        next[group_of_truth(trial, i)]++;
    for (size_t i = 0; i < predictions; i++)
        next[group_of_prediction(trial, i)]++;
    for (size_t i = 0; i < group_count; i++) {
        uint32_t count = next[i];
        next[i] = start;
        start += count;
    }
    for (uint32_t i = 0; i < truths; i++)
        trial->members[next[group_of_truth(trial, i)]++] = i;
    for (size_t i = 0; i < predictions; i++)
        trial->members[next[group_of_prediction(trial, order[i].index)]++] = order[i].index;
}

static OverlapSearch search_among(Trial *trial, size_t group, const bool *is_taken) {
    uint32_t start = group ? trial->ends[group - 1] : 0;
    return (OverlapSearch){.set = &trial->truth,
                           .members = trial->members + start,
                           .count = trial->ends[group] - start,
                           .is_taken = is_taken,
                           .are_crowds = group % GROUP_COUNT == GROUP_CROWDS};
}

// At each threshold, the prediction takes the free object that it overlaps most, and the later one
// of equals. Only failing that does a crowd excuse it.
static void judge_at_thresholds(Trial *trial, const OverlapSearch *objects, Object prediction,
                                double in_crowd, double on_difficult) {
    Overlapping best[THRESHOLD_COUNT];
    for (size_t t = 0; t < THRESHOLD_COUNT; t++)
        best[t] = (Overlapping){.index = NO_NAME, .overlap = trial->thresholds[t]};
    for (size_t i = 0; i < objects->count; i++) {
        Object object = {.set = &trial->truth, .index = objects->members[i]};
        double overlap = overlap_of(prediction, object, false, LOWEST_THRESHOLD);
        for (size_t t = 0; t < THRESHOLD_COUNT && overlap >= trial->thresholds[t]; t++)
            if (overlap >= best[t].overlap && !(trial->taken_at[object.index] >> t & 1))
                best[t] = (Overlapping){.index = object.index, .overlap = overlap};
    }
    Judgement *judgement = &trial->of_predictions[prediction.index];
    for (size_t t = 0; t < THRESHOLD_COUNT; t++) {
        uint16_t bit = (uint16_t)(1 << t);
        if (best[t].index != NO_NAME && on_difficult < trial->thresholds[t]) {
            trial->taken_at[best[t].index] |= bit;
            judgement->finds_at |= bit;
        } else if (in_crowd >= trial->thresholds[t] || on_difficult >= trial->thresholds[t]) {
            judgement->is_ignored_at |= bit;
        }
    }
}

static Verdict verdict_on(Trial *trial, OverlapSearch *free_objects, Object prediction,
                          double in_crowd, double on_difficult) {
    if (on_difficult >= trial->min_iou)
        return VERDICT_NONE;
    uint32_t found = most_overlapping(free_objects, prediction, trial->min_iou).index;
    if (found == NO_NAME)
        return in_crowd >= trial->min_iou ? VERDICT_NONE : VERDICT_FALSE;
    trial->is_taken[found] = true;
    trial->of_truth[found].verdict = VERDICT_NONE;
    return VERDICT_FOUND;
}

static void judge_class(Trial *trial, size_t first_group) {
    OverlapSearch free_objects = search_among(trial, first_group + GROUP_OBJECTS, trial->is_taken);
    OverlapSearch objects = search_among(trial, first_group + GROUP_OBJECTS, NULL);
    OverlapSearch crowds = search_among(trial, first_group + GROUP_CROWDS, NULL);
    OverlapSearch difficult = search_among(trial, first_group + GROUP_DIFFICULT, NULL);
    uint32_t start = trial->ends[first_group + GROUP_PREDICTIONS - 1];
    uint32_t count = trial->ends[first_group + GROUP_PREDICTIONS] - start;
    bool has_truth = objects.count || crowds.count || difficult.count;
    double least = trial->min_iou < LOWEST_THRESHOLD ? trial->min_iou : LOWEST_THRESHOLD;
    for (uint32_t rank = 0; rank < count; rank++) {
        Object prediction = {.set = &trial->predictions, .index = trial->members[start + rank]};
        Judgement *judgement = &trial->of_predictions[prediction.index];
        *judgement = (Judgement){.class_number = judgement->class_number,
                                 .confused_with = NO_NAME,
                                 .rank = rank,
                                 .verdict = VERDICT_FALSE};
        if (!has_truth)
            continue;
        double in_crowd = most_overlapping(&crowds, prediction, least).overlap;
        // Pascal VOC gives a prediction to the object that it overlaps most, free or not.
        double on_difficult = most_overlapping(&difficult, prediction, least).overlap;
        if (on_difficult > 0 &&
            most_overlapping(&objects, prediction, on_difficult).index != NO_NAME)
            on_difficult = 0;
        judgement->verdict =
            (uint8_t)verdict_on(trial, &free_objects, prediction, in_crowd, on_difficult);
        if (rank < MAX_RANKED_PREDICTIONS)
            judge_at_thresholds(trial, &objects, prediction, in_crowd, on_difficult);
    }
    overlap_search_release(&free_objects);
    overlap_search_release(&objects);
    overlap_search_release(&crowds);
    overlap_search_release(&difficult);
}

// Pairs false predictions with the missed objects that they overlap enough. Such an object is of
// another class, since the prediction would otherwise have found it.
static void find_confusions(Trial *trial, const Ranked *order) {
    OverlapSearch missed = {
        .set = &trial->truth, .members = trial->members, .is_taken = trial->is_taken};
    for (uint32_t i = 0; i < trial->truth.image->boxes.count; i++)
        if (trial->of_truth[i].verdict == VERDICT_MISSED)
            trial->members[missed.count++] = i;
    for (size_t i = 0; i < trial->predictions.image->boxes.count && missed.count; i++) {
        Object prediction = {.set = &trial->predictions, .index = order[i].index};
        Judgement *judgement = &trial->of_predictions[prediction.index];
        if (judgement->verdict == VERDICT_FALSE)
            judgement->confused_with = most_overlapping(&missed, prediction, trial->min_iou).index;
        if (judgement->confused_with != NO_NAME)
            trial->is_taken[judgement->confused_with] = true;
    }
    overlap_search_release(&missed);
}

bool judge_boxes(const ImageBoxes *truth, const ImageBoxes *predictions, OverlapChoice overlap,
                 double min_iou, Judgement *judgements, Report *report) {
    size_t truths = truth->boxes.count, count = truths + predictions->boxes.count, groups = 0;
    for (size_t i = 0; i < count; i++)
        groups = max_size(groups, ((size_t)judgements[i].class_number + 1) * GROUP_COUNT);
    Trial trial = {.of_truth = judgements,
                   .of_predictions = judgements + truths,
                   .min_iou = fmin(min_iou, 1 - 1e-10),
                   .members = array_of_zeros(count, sizeof(uint32_t), report),
                   .ends = array_of_zeros(groups, sizeof(uint32_t), report),
                   .is_taken = array_of_zeros(truths, sizeof(bool), report),
                   .taken_at = array_of_zeros(truths, sizeof(uint16_t), report)};
    // These are rounded as NumPy's linspace rounds them, which decides overlaps of exactly 0.9.
    for (size_t t = 0; t < THRESHOLD_COUNT; t++)
        trial.thresholds[t] =
            LOWEST_THRESHOLD +
            (double)t * ((HIGHEST_THRESHOLD - LOWEST_THRESHOLD) / (THRESHOLD_COUNT - 1));
    if (!has_silhouettes(truth->list, &truth->boxes) ||
        !has_silhouettes(predictions->list, &predictions->boxes))
        overlap = OVERLAP_OF_BOXES;
    Ranked *order = rank_by_score(&predictions->boxes, report);
    if (!failed(report) && silhouettes_open(&trial.truth, truth, overlap, report) &&
        silhouettes_open(&trial.predictions, predictions, overlap, report)) {
        for (size_t i = 0; i < truths; i++)
            judgements[i].verdict = group_of_truth(&trial, i) % GROUP_COUNT == GROUP_OBJECTS
                                        ? VERDICT_MISSED
                                        : VERDICT_IGNORED;
        sort_into_groups(&trial, order, groups);
        for (size_t group = 0; group < groups; group += GROUP_COUNT)
            judge_class(&trial, group);
        find_confusions(&trial, order);
    }
    silhouettes_close(&trial.truth);
    silhouettes_close(&trial.predictions);
    free(order), free(trial.members), free(trial.ends), free(trial.is_taken), free(trial.taken_at);
    return !failed(report);
}
