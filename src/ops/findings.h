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
    bool is_judged; // The boxes were compared with predictions. Otherwise only `boxes` is counted.
    bool is_passed_over;           // The input is to get no output.
    ARRAY_OF(ClassCounts) classes; // This is filled only for a gallery or a summary.
} Findings;

static inline void add_counts(BoxCounts *sum, BoxCounts more) {
    sum->boxes += more.boxes, sum->found += more.found;
    sum->false_alarms += more.false_alarms, sum->missed += more.missed;
}
