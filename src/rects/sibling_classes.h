// Finds how the other splits of a data set have numbered their classes, so that splits which are
// converted one by one agree.
#pragma once

#include "rects/formats/options.h"

// `output` is a COCO file or a YOLO folder that is about to be written. If its name, or that of its
// folder, has a word such as train or val, this reads the longest list of classes that lies at the
// same place for another split. It leaves `names` empty if there is none that can be read.
bool read_sibling_classes(const char *output, BoxFormat format, ClassNames *names, Report *report);
