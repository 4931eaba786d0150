// The folder of --masks, and which of its files belongs to which image.
#pragma once

#include "commands/job.h"
#include "flow/input.h"
#include "rects/folder.h"

// A zeroed MaskFolder is empty.
typedef struct {
    const Job *job;
    BoxFolder files;
    bool holds_images; // Some of its files are the run's images, and no masks.
    // For each stem, these are the paths of the first image that has it, and of another or NULL.
    struct MaskOwners {
        const char *first, *second;
    } * owners;
} MaskFolder;

// Takes the files that were only found in the folders of --masks and --masks-out off the list.
void leave_out_masks(const Job *job, InputList *inputs);

// Fails if no input has a mask. The inputs' paths have to outlive the folder.
bool mask_folder_open(MaskFolder *folder, const Job *job, const InputList *inputs, Report *report);
void mask_folder_close(MaskFolder *folder);

// Returns the path of the input's mask, or fails and returns NULL. Any thread may call this.
const char *mask_of(const MaskFolder *folder, const Input *input, Report *report);
