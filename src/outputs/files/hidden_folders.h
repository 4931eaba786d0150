// Thousands of files that appear together wait in hidden folders. If their own folder is new, one
// hidden folder holds them all and is renamed. Otherwise they are spread over several, since
// threads that create files in one folder wait for each other.
#pragma once

#include "outputs/files/destination.h"

enum {
    MAX_HIDDEN_FOLDERS = 16,
};

// It starts as zero, and must not move.
typedef struct {
    Temporary items[MAX_HIDDEN_FOLDERS];
    size_t count;
    char new_folder[PATH_MAX]; // The first hidden folder is to get this name, unless it is empty.
} HiddenFolders;

// Gives a hidden folder to the destinations that lie beside the first. One that gets none is
// written beside its place, so failing to make a hidden folder only costs speed.
void hidden_folders_open(HiddenFolders *folders, Destination *destinations, size_t count,
                         Report *report);
// Commits the destinations unless the report has failed, and removes the hidden folders.
void hidden_folders_commit(HiddenFolders *folders, Destination *destinations, size_t count,
                           Report *report);
