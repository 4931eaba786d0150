// Visiting the files of a folder, and of those below it.
#pragma once

#include "base/report.h"

typedef enum {
    FOUND_FILE,
    FOUND_LINKED_FOLDER,   // It is not entered, so that a loop of links cannot trap the walk.
    FOUND_UNLISTED_FOLDER, // errno says why it could not be listed.
} Found;

typedef struct {
    bool recursive;
    bool (*wants)(const char *name); // It chooses the files to visit.
    void (*visit)(void *context, const char *path, Found found);
    void *context;
    Report *report; // The walk stops at its first failure.
} FolderWalk;

// Hidden names are passed over, and the order is the file system's.
void walk_folder(const FolderWalk *walk, const char *folder);
