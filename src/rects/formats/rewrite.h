// Writing boxes over the one file that they were read from, without losing its other entries.
#pragma once

#include <stdio.h>

#include "rects/box_set.h"
#include "rects/formats/options.h"

// Fails if rewriting would lose an entry of `old`. Only a COCO file can keep the
// entries for which `is_replaced` is false.
bool check_no_entry_is_lost(const BoxList *old, const bool *is_replaced, BoxFormat format,
                            Report *report);

// Writes what is to replace the file at `path`, which was read into `old`. The set's images replace
// those that they came from, and everything else in a COCO file keeps its text.
bool rewrite_boxes(const BoxSet *set, const BoxList *old, const char *path, FILE *out,
                   Report *report);
