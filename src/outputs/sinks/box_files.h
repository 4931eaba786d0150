// Writing a set of boxes as one COCO or CSV file, or a folder of YOLO files.
#pragma once

#include <limits.h>

#include "outputs/files/destination.h"
#include "rects/box_set.h"
#include "rects/formats/options.h"

// Says where a set that is still empty will be written, and in which format.
void aim_box_set(BoxSet *set, const char *path, BoxFormat format);

// Whether `path` is a side file of the run, or lies at any depth below a folder that is one.
bool is_among_side_files(const Job *job, const char *path);
// Whether writing to `path` replaces the one file that holds the catalogue's boxes.
bool rewrites_box_file(const Catalogue *catalogue, const char *path);
// Writes the path of an image's YOLO file, which stays inside `folder` wherever the image lies.
bool label_path(const char *folder, Span image, char path[PATH_MAX], Report *report);

// Writes the path that `option` was given, with this shard's number for {shard}.
bool expand_shard(const Job *job, const char *given, const char *option, char path[PATH_MAX],
                  Report *report);

// These two fail where writing is bound to fail, or would replace what the run reads.
bool check_box_files(const char *path, BoxFormat format, Store *store, Report *report);
// Also adds the path of the image's YOLO file to `paths`, and fails if it is there already.
bool check_label_file(const char *folder, Span image, Names *paths, Store *store, Report *report);

// Fails if a set whose classes are numbered could not get its list of them.
bool check_class_names(const BoxSet *set, Store *store, Report *report);

// `source` is where the boxes came from, or NULL if they have several. The files appear together or
// not at all.
bool write_box_files(const BoxSet *set, const Catalogue *source, const char *path, Store *store,
                     Report *report);
