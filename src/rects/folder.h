// A folder with a box file, or a label mask, for each image.
#pragma once

#include "rects/names.h"

typedef struct {
    // These are indices in `paths`. `second_file` is NO_NAME unless two files share the stem.
    uint32_t file, second_file;
} StemFiles;

// A zeroed BoxFolder is empty.
typedef struct {
    Names stems; // relative to the folder, and sorted
    ARRAY_OF(StemFiles) files;
    Names paths;
} BoxFolder;

// Lists the files that `wants` chooses by their paths.
bool list_by_stem(BoxFolder *folder, const char *path, bool recursive,
                  bool (*wants)(const char *path), Report *report);
// Lists the box files, and warns if there are none.
bool box_folder_list(BoxFolder *folder, const char *path, bool recursive, Report *report);
// Adds one file, using its whole path as its stem, and returns that stem's number.
uint32_t box_folder_add(BoxFolder *folder, const char *path, Report *report);
// Returns the path of the stem's file. It fails and returns NULL if two files have that stem.
const char *box_folder_file(const BoxFolder *folder, uint32_t stem, Report *report);
void box_folder_release(BoxFolder *folder);
