// Reads a box file of any format into a BoxList.
#pragma once

#include "rects/formats/options.h"

// "-" is standard input. `path` must outlive the list, which is empty after a failure.
bool box_list_read(BoxList *list, const char *path, const BoxOptions *options, Report *report);

// Gives results the file names, sizes and class names that the annotations `known` have for their
// ids.
bool name_coco_results(BoxList *list, const BoxList *known, Report *report);

bool box_options_read_coco_images(BoxOptions *options, const char *path, Report *report);
void box_options_release(BoxOptions *options);

// Returns whether box_list_read has left it to its caller to name the list's classes.
bool awaits_class_names(const BoxList *list, const BoxOptions *options);
// Gives the classes their names and colours from --names, and deals with those that it lacks.
bool box_list_name_classes(BoxList *list, const BoxOptions *options, Report *report);
