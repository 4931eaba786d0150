// The boxes of results as rows of numbers. Classes get the numbers that YOLO output would give
// them.
#pragma once

#include "loader/record.h"
#include "ops/box_source.h"
#include "rects/box_set.h"

// A zeroed BoxClasses may be closed.
typedef struct {
    pthread_mutex_t lock;
    BoxSet set;
    size_t numbered_count; // Later classes of the set are bare numbers, from files read on the way.
    Names names;
    ARRAY_OF(uint32_t) name_of_number;
} BoxClasses;

bool box_classes_open(BoxClasses *classes, BoxSource *source, Report *report);
void box_classes_close(BoxClasses *classes);
// Returns NULL after the last class.
const char *box_class_name(const BoxClasses *classes, size_t number);

// Appends the boxes that a result with this placement shows. Any thread may call this.
bool add_box_rows(BoxClasses *classes, const ImageBoxes *boxes, const Placement *placement,
                  double min_visible, BoxRows *rows, Report *report);
