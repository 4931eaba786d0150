// What a step has counted in an input's boxes.
#pragma once

#include "base/array.h"

typedef struct {
    size_t boxes, found, false_alarms, missed;
} BoxCounts;

typedef struct {
    const char *name;
    BoxCounts counts;
} ClassCounts;

typedef struct {
    BoxCounts counts;
    bool is_judged;                // against predictions; else only boxes are counted
    bool is_passed_over;           // it is to get no output
    ARRAY_OF(ClassCounts) classes; // where a gallery or a summary wants them
} Findings;

static inline void add_counts(BoxCounts *sum, BoxCounts more) {
    sum->boxes += more.boxes, sum->found += more.found;
    sum->false_alarms += more.false_alarms, sum->missed += more.missed;
}
