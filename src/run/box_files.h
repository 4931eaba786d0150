// A set of boxes to its place: one COCO or CSV file, or a folder of YOLO files.
#pragma once

#include "rects/box_set.h"
#include "rects/formats/options.h"
#include "run/guard.h"

// By its extension; a name without one is a folder. BOXES_DETECT for any other.
BoxFormat box_format_of_output(const char *path);

// Fails where writing is bound to fail, or would replace what the run reads.
bool check_box_files(const char *path, BoxFormat format, Guard *guard, Report *report);
// Each file appears whole or not at all.
bool write_box_files(const BoxSet *set, const char *path, BoxFormat format, Guard *guard,
                     Report *report);
