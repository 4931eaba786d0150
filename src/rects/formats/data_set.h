// The data.yaml of an Ultralytics or Roboflow export: where the images of each split are.
#pragma once

#include <limits.h>
#include <yaml.h>

#include "rects/names.h"

enum {
    SPLIT_COUNT = 3,
    EVERY_SPLIT = -1,
};

// This list ends with NULL.
extern const char *const split_names[];

// A zeroed DataSet is empty.
typedef struct DataSet {
    const char *path; // NULL unless `document` is loaded
    yaml_document_t document;
    // These are the text files that list images, from all splits.
    Names lists;
    bool has_split[SPLIT_COUNT]; // The file names images for this split, and they exist.
    // data_set_find_images fills these with each split's folders and single images.
    Names places[SPLIT_COUNT];
} DataSet;

bool is_data_set_file(const char *path);

// Loads the file and finds its lists. Release the set even if this fails.
bool data_set_open(DataSet *set, const char *path, Report *report);
// With EVERY_SPLIT, a missing split gets only a warning, as long as another split has images.
bool data_set_find_images(DataSet *set, int split, Report *report);
void data_set_release(DataSet *set);

// Gives the path where such a data set keeps an image's labels. Returns false if it would be too
// long.
bool label_path_of(const char *image, char path[PATH_MAX]);
// Returns the part of `path` after the last folder called images, or NULL if there is no such
// folder.
const char *below_images(const char *path);
