// Which of the truth's classes a detector's class numbers mean. Detectors count from 0 or from 1,
// and some skip the ids that COCO left unused.
#pragma once

#include "rects/classes.h"
#include "rects/image_boxes.h"

typedef enum {
    NUMBERED_AS_THE_TRUTH,
    NUMBERED_ONE_HIGHER,
    NUMBERED_ONE_LOWER,
    // The truth's ids have gaps, and the detector counts through them.
    NUMBERED_IN_ORDER_FROM_0,
    NUMBERED_IN_ORDER_FROM_1,
    // The truth counts COCO's 80 classes from 0, and the detector gives their ids, which go up
    // to 90.
    NUMBERED_AS_COCO,
    NUMBERING_RULE_COUNT,
} NumberingRule;

typedef struct {
    int64_t id;
    Span name;
    const char *bones; // It may be NULL.
} TrueClass;

// A zeroed Numbering knows no classes, and leaves numbers as they are.
typedef struct {
    // These are sorted by id. There are none if nothing lists the truth's classes.
    ARRAY_OF(TrueClass) classes;
    NumberingRule rule;
    int64_t offset; // This is added after the rule.

    // These are the numbers that the predictions use, as names.
    Names predicted_ids;
    // A vote is a prediction that lies on a true object. `wins[a][b]` counts those whose class is
    // right by rule a and wrong by rule b, so that `wins[a][a]` is 0.
    size_t vote_count, votes[NUMBERING_RULE_COUNT],
        wins[NUMBERING_RULE_COUNT][NUMBERING_RULE_COUNT];
    // These have the first number for which each rule was right, and whether it was so for another.
    int64_t first_right_id[NUMBERING_RULE_COUNT];
    bool is_right_for_several[NUMBERING_RULE_COUNT];
} Numbering;

// These two list the truth's classes. The source must outlive the numbering.
bool numbering_take_names(Numbering *numbering, const ClassNames *names, Report *report);
bool numbering_take_categories(Numbering *numbering, const BoxList *coco, Report *report);
// Notes the classes of a list of predictions that are only numbers.
bool numbering_note_predictions(Numbering *numbering, const BoxList *predictions, Report *report);

// Returns whether the numbers leave any doubt that the predictions count as the truth does.
bool numbering_is_in_doubt(const Numbering *numbering);
// Counts the votes of one image.
bool numbering_vote(Numbering *numbering, const ImageBoxes *truth, const ImageBoxes *predictions,
                    Report *report);
// Chooses the rule, or fails if only the user can. Files of the same format are taken to count
// alike unless more speaks against it. `path` names the predictions.
bool numbering_choose(Numbering *numbering, bool have_same_format, const char *path,
                      Report *report);

// Gives the numbered classes of a list of predictions the names that the truth has for them.
bool numbering_apply(const Numbering *numbering, BoxList *predictions, Report *report);
void numbering_release(Numbering *numbering);
