// Writing a set of boxes as one COCO or CSV file, or a folder of YOLO files.
#pragma once

#include <limits.h>

#include "outputs/files/destination.h"
#include "rects/box_set.h"
#include "rects/formats/options.h"

// Goes by the extension, and takes a name without one for a folder. Returns BOXES_DETECT for any
// other name.
BoxFormat box_format_of_output(const char *path);

// Whether `path` is `place` or lies inside it. Links are followed.
bool lies_at_or_below(const char *path, const char *place);
// Whether `path` is a side file of the run, or lies at any depth below a folder that is one.
bool is_among_side_files(const Job *job, const char *path);
// Whether writing to `path` replaces the one file that holds the catalogue's boxes.
bool rewrites_box_file(const Catalogue *catalogue, const char *path);
// Writes the path of an image's YOLO file, which stays inside `folder` wherever the image lies.
bool label_path(const char *folder, Span image, char path[PATH_MAX], Report *report);

// These two fail where writing is bound to fail, or would replace what the run reads.
bool check_box_files(const char *path, BoxFormat format, Store *store, Report *report);
// Also adds the path of the image's YOLO file to `paths`, and fails if it is there already.
bool check_label_file(const char *folder, Span image, Names *paths, Store *store, Report *report);

// `source` is where the boxes came from. The files appear together or not at all.
bool write_box_files(const BoxSet *set, const Catalogue *source, const char *path, BoxFormat format,
                     Store *store, Report *report);
