// Thousands of files that appear together wait in hidden folders. Threads that create files in one
// folder wait for each other, so the files are spread over several. If their own folder is new, one
// hidden folder holds them all and is renamed, and one thread creates them ahead of the others.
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
    Destination *destinations;
    size_t destination_count;
    pthread_t creator;
    _Atomic bool is_creating;
} HiddenFolders;

// Gives a hidden folder to the destinations that lie beside the first. One that gets none is
// written beside its place, so failing to make a hidden folder only costs speed.
void hidden_folders_open(HiddenFolders *folders, Destination *destinations, size_t count,
                         Report *report);
// Commits the destinations unless the report has failed, and removes the hidden folders.
void hidden_folders_commit(HiddenFolders *folders, Report *report);
