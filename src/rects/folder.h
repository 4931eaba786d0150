// A folder with a box file for each image.
#pragma once

#include "rects/names.h"

typedef struct {
    uint32_t file, second_file; // among `paths`; the second is NO_NAME unless there are two
} StemFiles;

// Zero is empty.
typedef struct {
    Names stems; // below the folder, sorted
    ARRAY_OF(StemFiles) files;
    Names paths;
} BoxFolder;

bool box_folder_list(BoxFolder *folder, const char *path, bool recursive, Report *report);
// Adds one file, whose stem is all of its path, and gives that stem's number.
uint32_t box_folder_add(BoxFolder *folder, const char *path, Report *report);
// NULL if two files have that stem.
const char *box_folder_file(const BoxFolder *folder, uint32_t stem, Report *report);
void box_folder_release(BoxFolder *folder);
