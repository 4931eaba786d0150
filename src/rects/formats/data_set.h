// The data.yaml of an Ultralytics or Roboflow export: where the images of each split are.
#pragma once

#include <limits.h>
#include <yaml.h>

#include "rects/names.h"

enum {
    SPLIT_COUNT = 3,
    EVERY_SPLIT = -1,
};

// Ended by NULL.
extern const char *const split_names[];

// Zero is empty.
typedef struct DataSet {
    const char *path; // NULL unless `document` is loaded
    yaml_document_t document;
    Names lists;               // the text files of images that it names, in any split
    Names places[SPLIT_COUNT]; // folders and single images, from data_set_find_images
} DataSet;

bool is_data_set_file(const char *path);

// Loads the file and finds its lists. Release the set even if this fails.
bool data_set_open(DataSet *set, const char *path, Report *report);
// With EVERY_SPLIT, one that is not there gets a warning, as long as another is.
bool data_set_find_images(DataSet *set, int split, Report *report);
void data_set_release(DataSet *set);

// Where such a set keeps an image's labels. False if the path would be too long.
bool label_path_of(const char *image, char path[PATH_MAX]);
// What follows the last folder called images; else NULL.
const char *below_images(const char *path);
