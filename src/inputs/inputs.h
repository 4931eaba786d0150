// Operands, folders and lists to one list of input files.
#pragma once

#include "commands/job.h"

typedef struct {
    char *path;               // NULL if the command makes its input
    uint32_t relative_offset; // where the part below the folder it was found in starts
    int16_t folder_error;     // the errno of a folder that could not be listed
    bool is_alias : 1;    // by a link, of an earlier input, and each is due to be replaced by its
                          // result
    bool is_named : 1;    // by the user, not found in a folder
    bool is_in_place : 1; // Its result has its folder and its stem.
    uint8_t split;        // of the data set that names it
} Input;

typedef struct {
    Input *items;
    size_t count, capacity;
} InputList;

static inline const char *input_relative_path(const Input *input) {
    return input->path ? input->path + input->relative_offset : NULL;
}

bool gather_inputs(const Job *job, InputList *list, Report *report);

// Adds the visible files whose names `wanted` accepts, sorted bytewise.
bool gather_folder(const char *folder, bool recursive, bool (*wanted)(const char *name),
                   InputList *list, Report *report);
bool has_image_extension(const char *name);

// Takes over the input's path, also on failure.
bool input_list_append(InputList *list, Input input, Report *report);
void input_list_release(InputList *list);
