#include "rects/numbering.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "rects/formats/number.h"
#include "rects/overlap_search.h"

enum {
    COCO_CLASS_COUNT = 80,
    ID_BYTES = 24,
    // Where the numbers fit several rules, one is chosen only if it wins this many votes from each
    // of the others, and this many times as many as it loses to them.
    MIN_DECISIVE_WINS = 10,
    MIN_DECISIVE_RATIO = 4,
};

#define NO_ID INT64_MIN
#define MIN_VOTE_IOU 0.5

static const char *const rule_texts[NUMBERING_RULE_COUNT] = {
    [NUMBERED_ONE_HIGHER] = "one higher than the truth does",
    [NUMBERED_ONE_LOWER] = "one lower than the truth does",
    [NUMBERED_IN_ORDER_FROM_0] = "from 0 in the order of the truth's ids",
    [NUMBERED_IN_ORDER_FROM_1] = "from 1 in the order of the truth's ids",
    [NUMBERED_AS_COCO] = "by COCO's ids from 1 to 90",
};

static int64_t id_in(Span key) {
    double id;
    return parse_id(key, &id) ? (int64_t)id : NO_ID;
}

// A class that its own file names has no number to interpret.
static int64_t id_of_class(const BoxList *list, uint32_t class_number) {
    return class_number == NO_NAME || list->classes.items[class_number].title != NO_NAME
               ? NO_ID
               : id_in(names_text(&list->class_keys, class_number));
}

static int compare_ids(const void *a, const void *b) {
    int64_t first = ((const TrueClass *)a)->id, second = ((const TrueClass *)b)->id;
    return (first > second) - (first < second);
}

bool numbering_take_names(Numbering *numbering, const ClassNames *names, Report *report) {
    for (uint32_t id = 0; id < names->name_of_class.count && !failed(report); id++) {
        uint32_t name = names->name_of_class.items[id];
        if (name != NO_NAME)
            (void)ARRAY_APPEND(numbering->classes,
                               ((TrueClass){.id = id, .name = names_text(&names->names, name)}),
                               report);
    }
    return !failed(report);
}

bool numbering_take_categories(Numbering *numbering, const BoxList *coco, Report *report) {
    for (uint32_t i = 0; i < coco->classes.count && !failed(report); i++) {
        TrueClass category = {.id = id_in(names_text(&coco->class_keys, i)),
                              .name = class_name(coco, i),
                              .bones = class_bones_text(coco, i)};
        if (category.id != NO_ID && coco->classes.items[i].title != NO_NAME)
            (void)ARRAY_APPEND(numbering->classes, category, report);
    }
    if (numbering->classes.count)
        qsort(numbering->classes.items, numbering->classes.count, sizeof(TrueClass), compare_ids);
    return !failed(report);
}

bool numbering_note_predictions(Numbering *numbering, const BoxList *predictions, Report *report) {
    for (uint32_t i = 0; i < predictions->classes.count && !predictions->is_mot; i++)
        if (id_of_class(predictions, i) != NO_ID)
            names_add(&numbering->predicted_ids, names_text(&predictions->class_keys, i), report);
    return !failed(report);
}

static const TrueClass *find_class(const Numbering *numbering, int64_t id) {
    return numbering->classes.count
               ? bsearch(&(TrueClass){.id = id}, numbering->classes.items, numbering->classes.count,
                         sizeof(TrueClass), compare_ids)
               : NULL;
}

static int64_t id_at(const Numbering *numbering, int64_t place) {
    return place >= 0 && place < (int64_t)numbering->classes.count
               ? numbering->classes.items[place].id
               : NO_ID;
}

// Returns the place of an id among those of COCO's 80 classes, or -1.
static int64_t place_in_coco(int64_t id) {
    static const int64_t unused[] = {0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83};
    int64_t place = id;
    for (size_t i = 0; i < COUNT_OF(unused); i++) {
        if (unused[i] == id)
            return -1;
        place -= unused[i] < id;
    }
    return place;
}

// Returns the truth's id for a predicted one, or NO_ID if the rule has none.
static int64_t true_id(const Numbering *numbering, NumberingRule rule, int64_t id) {
    switch (rule) {
    case NUMBERED_ONE_HIGHER:
        return id ? id - 1 : NO_ID;
    case NUMBERED_ONE_LOWER:
        return id + 1;
    case NUMBERED_IN_ORDER_FROM_0:
        return id_at(numbering, id);
    case NUMBERED_IN_ORDER_FROM_1:
        return id_at(numbering, id - 1);
    case NUMBERED_AS_COCO:
        return numbering->classes.count == COCO_CLASS_COUNT &&
                       id_at(numbering, COCO_CLASS_COUNT - 1) == COCO_CLASS_COUNT - 1
                   ? id_at(numbering, place_in_coco(id))
                   : NO_ID;
    default:
        return id;
    }
}

// A class that has no name goes by its number, which is written into `text`.
static Span name_for(const Numbering *numbering, int64_t id, char text[ID_BYTES]) {
    const TrueClass *known = find_class(numbering, id);
    if (known)
        return known->name;
    snprintf(text, ID_BYTES, "%" PRId64, id);
    return span_of(text);
}

static int64_t predicted_id(const Numbering *numbering, uint32_t index) {
    return id_in(names_text(&numbering->predicted_ids, index));
}

// Returns the lowest predicted number for which the rule gives no class of the truth, or NO_ID.
static int64_t first_misfit(const Numbering *numbering, NumberingRule rule) {
    int64_t lowest = NO_ID;
    for (uint32_t i = 0; i < names_count(&numbering->predicted_ids); i++) {
        int64_t predicted = predicted_id(numbering, i), id = true_id(numbering, rule, predicted);
        if ((id == NO_ID || (numbering->classes.count && !find_class(numbering, id))) &&
            (lowest == NO_ID || predicted < lowest))
            lowest = predicted;
    }
    return lowest;
}

static bool have_same_effect(const Numbering *numbering, NumberingRule a, NumberingRule b) {
    for (uint32_t i = 0; i < names_count(&numbering->predicted_ids); i++)
        if (true_id(numbering, a, predicted_id(numbering, i)) !=
            true_id(numbering, b, predicted_id(numbering, i)))
            return false;
    return true;
}

// Lists the rules that fit all predicted numbers, leaving out those that repeat an earlier one.
static size_t list_fitting(const Numbering *numbering, NumberingRule rules[NUMBERING_RULE_COUNT]) {
    size_t count = 0;
    for (NumberingRule rule = 0; rule < NUMBERING_RULE_COUNT; rule++) {
        bool is_listed = first_misfit(numbering, rule) == NO_ID;
        for (size_t i = 0; i < count && is_listed; i++)
            is_listed = !have_same_effect(numbering, rule, rules[i]);
        if (is_listed)
            rules[count++] = rule;
    }
    return count;
}

bool numbering_is_in_doubt(const Numbering *numbering) {
    NumberingRule rules[NUMBERING_RULE_COUNT];
    return list_fitting(numbering, rules) != 1 || rules[0] != NUMBERED_AS_THE_TRUTH;
}

static void count_vote(Numbering *numbering, int64_t predicted, Span true_name) {
    bool is_right[NUMBERING_RULE_COUNT];
    for (NumberingRule rule = 0; rule < NUMBERING_RULE_COUNT; rule++) {
        int64_t id = true_id(numbering, rule, predicted);
        is_right[rule] =
            id != NO_ID && span_is(true_name, name_for(numbering, id, (char[ID_BYTES]){0}).start);
    }
    numbering->vote_count++;
    for (NumberingRule rule = 0; rule < NUMBERING_RULE_COUNT; rule++) {
        if (!is_right[rule])
            continue;
        if (!numbering->votes[rule]++)
            numbering->first_right_id[rule] = predicted;
        numbering->is_right_for_several[rule] |= predicted != numbering->first_right_id[rule];
        for (NumberingRule other = 0; other < NUMBERING_RULE_COUNT; other++)
            numbering->wins[rule][other] += !is_right[other];
    }
}

// Each true object has the vote of the best prediction that lies on it, whatever its class.
bool numbering_vote(Numbering *numbering, const ImageBoxes *truth, const ImageBoxes *predictions,
                    Report *report) {
    size_t count = truth->boxes.count;
    Silhouettes objects, guesses;
    silhouettes_open(&objects, truth, OVERLAP_OF_BOXES, report);
    silhouettes_open(&guesses, predictions, OVERLAP_OF_BOXES, report);
    uint32_t *members = array_of_zeros(count, sizeof *members, report);
    bool *is_taken = array_of_zeros(count, sizeof *is_taken, report);
    Ranked *order = rank_by_score(&predictions->boxes, report);
    for (uint32_t i = 0; members && i < count; i++)
        members[i] = i;
    OverlapSearch search = {
        .set = &objects, .members = members, .count = count, .is_taken = is_taken};
    for (size_t i = 0; i < predictions->boxes.count && !failed(report); i++) {
        Object guess = {.set = &guesses, .index = order[i].index};
        int64_t id = id_of_class(predictions->list, box_of(guess)->class_number);
        uint32_t found =
            id == NO_ID ? NO_NAME : most_overlapping(&search, guess, MIN_VOTE_IOU).index;
        if (found == NO_NAME)
            continue;
        is_taken[found] = true;
        count_vote(numbering, id, class_name(truth->list, truth->boxes.items[found].class_number));
    }
    overlap_search_release(&search);
    free(members), free(is_taken), free(order);
    return !failed(report);
}

// A detector that takes one class for its neighbour is right by another rule for that class alone.
static bool is_decisive(const Numbering *numbering, NumberingRule rule, const NumberingRule *rivals,
                        size_t rival_count) {
    bool beats_all = numbering->is_right_for_several[rule] &&
                     2 * numbering->votes[rule] > numbering->vote_count &&
                     numbering->votes[rule] > numbering->votes[NUMBERED_AS_THE_TRUTH];
    for (size_t i = 0; i < rival_count && beats_all; i++) {
        size_t won = numbering->wins[rule][rivals[i]], lost = numbering->wins[rivals[i]][rule];
        beats_all =
            rivals[i] == rule || (won >= MIN_DECISIVE_WINS && won >= MIN_DECISIVE_RATIO * lost);
    }
    return beats_all;
}

// Returns whether most votes are for the rule, and it clearly beats the truth's own numbering.
static bool is_likely(const Numbering *numbering, NumberingRule rule, size_t least_wins) {
    size_t won = numbering->wins[rule][NUMBERED_AS_THE_TRUTH];
    return 2 * numbering->votes[rule] > numbering->vote_count && won >= least_wins &&
           won > 2 * numbering->wins[NUMBERED_AS_THE_TRUTH][rule];
}

static bool adopt(Numbering *numbering, NumberingRule rule, const char *path) {
    numbering->rule = rule;
    log_about(
        LOG_NOTICE, path,
        "it numbers its classes %s, so the numbers were adjusted; --class-offset 0 leaves the numbers "
        "as they are",
        rule_texts[rule]);
    return true;
}

static bool refuse(NumberingRule rule, const char *path, Report *report) {
    return fail_at(
        report, path, 0,
        "it may number its classes %s; %s, and otherwise give --class-offset the number to add to its classes, which may be 0",
        rule_texts[rule],
        rule == NUMBERED_ONE_HIGHER  ? "if so, add --class-offset -1"
        : rule == NUMBERED_ONE_LOWER ? "if so, add --class-offset 1"
                                     : "if so, give the predictions the truth's ids");
}

bool numbering_choose(Numbering *numbering, bool have_same_format, const char *path,
                      Report *report) {
    NumberingRule rules[NUMBERING_RULE_COUNT];
    size_t count = list_fitting(numbering, rules);
    bool own_fits = count && rules[0] == NUMBERED_AS_THE_TRUTH;
    for (size_t i = own_fits; i < count; i++)
        if (is_decisive(numbering, rules[i], rules, count))
            return adopt(numbering, rules[i], path);
    // The truth's own numbering may still be right, if the detector knows more classes than the
    // truth.
    if (!own_fits && count && numbering->votes[rules[0]] >= numbering->votes[NUMBERED_AS_THE_TRUTH])
        return count == 1 ? adopt(numbering, rules[0], path) : refuse(rules[0], path, report);
    for (NumberingRule rule = NUMBERED_AS_THE_TRUTH + 1; rule < NUMBERING_RULE_COUNT; rule++)
        if ((!own_fits || first_misfit(numbering, rule) == NO_ID) &&
            is_likely(numbering, rule, have_same_format ? 2 : 1))
            return refuse(rule, path, report);
    if (!own_fits)
        log_about(LOG_WARNING, path, "it has class %" PRId64 ", for which the truth has no name",
                  first_misfit(numbering, NUMBERED_AS_THE_TRUTH));
    return true;
}

bool numbering_apply(const Numbering *numbering, BoxList *predictions, Report *report) {
    for (uint32_t i = 0; i < predictions->classes.count && !failed(report); i++) {
        int64_t id = id_of_class(predictions, i);
        if (id == NO_ID || (id = true_id(numbering, numbering->rule, id)) == NO_ID)
            continue;
        id += numbering->offset;
        const TrueClass *known = find_class(numbering, id);
        BoxClass *own = &predictions->classes.items[i];
        own->title =
            names_add(&predictions->titles, name_for(numbering, id, (char[ID_BYTES]){0}), report);
        if (known && known->bones)
            own->bones = names_add(&predictions->titles, span_of(known->bones), report);
    }
    return !failed(report);
}

void numbering_release(Numbering *numbering) {
    free(numbering->classes.items);
    names_release(&numbering->predicted_ids);
}
