// What a step has counted in an input's boxes.
#pragma once

#include "rects/names.h"

typedef struct {
    size_t boxes, found, false_alarms, missed, crowds, difficult;
} BoxCounts;

// So many objects of one class were predicted as another.
typedef struct {
    uint32_t truth, predicted;
    size_t count;
} Confusion;

typedef ARRAY_OF(Confusion) Confusions;

typedef struct {
    double score; // NAN for none
    uint32_t class_number;
    bool is_found; // Otherwise it is false.
} ScoredPrediction;

// Zeroed findings are empty.
typedef struct {
    BoxCounts counts;
    bool is_judged; // The boxes were compared with predictions. Otherwise only `boxes` is counted.
    bool is_passed_over; // The input is to get no output.
    // The classes are filled only for a gallery or a summary, and the scores only for a gallery.
    Names class_names;
    ARRAY_OF(BoxCounts) classes; // These are numbered as their names are.
    Confusions confusions;
    ARRAY_OF(ScoredPrediction) scores;
} Findings;

// These add to the counts of a class and to those of all. The second adds the class if it is new,
// and returns its number, or NO_NAME on failure.
void add_to_class_number(Findings *findings, uint32_t number, BoxCounts more);
uint32_t add_to_class(Findings *findings, Span name, BoxCounts more, Report *report);

// The classes in the bytewise order of their names. Free `numbers`, which frees both lists.
typedef struct {
    uint32_t *numbers; // This gives the class at each place.
    uint32_t *places;  // This gives the place of each class.
} ClassOrder;

bool order_by_name(ClassOrder *order, const Names *class_names, Report *report);

void findings_release(Findings *findings);
