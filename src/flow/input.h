// The inputs of a run, by name. The engine itself needs only a name and the bytes.
#pragma once

#include "base/paths.h"
#include "ops/operation.h"

typedef struct {
    char *path;               // It is NULL if the command makes its input.
    void *page_index;         // The pages of a file may share this. The first of them owns it.
    uint32_t relative_offset; // The part below the folder in which it was found starts here.
    union {
        uint32_t page;        // Under --page all, each page of a file is an input.
        uint32_t image_count; // An archive has this many images, if the run has listed them.
    };
    int16_t folder_error;        // This is the errno of a folder that could not be listed.
    bool is_named : 1;           // The user named it. It was not found in a folder.
    bool is_only_stated : 1;     // A box file names it. There need be no such file.
    bool is_in_place : 1;        // Its result has its folder and its stem.
    bool is_alias : 1;           // A link makes it one file with an earlier input that is replaced.
    bool may_have_sidecars : 1;  // If this is not set, its folder has none.
    bool is_archive : 1;         // It stands for its images, which become inputs as it is read.
    bool is_filtered : 1;        // Only the members that the user has named are taken from it.
    bool is_member : 1;          // Its path is ARCHIVE/MEMBER, and its relative part is MEMBER.
    bool owns_key : 1;           // It is a member, and keeps the key and the field that it has.
    bool is_view : 1;            // It is one of several images that belong together in a sample.
    uint8_t companion_kinds : 5; // Its folder may have these kinds of the files that go into a tar
                                 // with it.
    uint8_t split;               // This part of a data set names it.
} Input;

typedef ARRAY_OF(Input) InputList;

static inline InputName input_name(const Input *input) {
    return (InputName){.path = input->path,
                       .relative_path = input->path ? input->path + input->relative_offset : NULL,
                       .is_view = input->is_view};
}

static inline bool has_image_extension(const char *name) {
    return codec_for_extension(path_extension(name)) != NULL;
}

static inline bool has_archives(const InputList *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].is_archive)
            return true;
    return false;
}

// Returns the length of the folder that all the inputs' paths start with. It is at most the first
// input's `relative_offset`.
static inline size_t shared_folder_of(const Input *inputs, size_t count) {
    size_t shared = inputs->relative_offset;
    for (size_t i = 1; i < count; i++)
        while (shared && (strncmp(inputs[i].path, inputs->path, shared) != 0 ||
                          inputs->path[shared - 1] != '/'))
            shared--;
    return shared;
}

static inline void input_release(Input *input) {
    free(input->path);
    if (input->page == 0)
        free(input->page_index);
}

// Takes over what the input owns, also on failure.
static inline bool input_list_append(InputList *list, Input input, Report *report) {
    if (ARRAY_APPEND(*list, input, report))
        return true;
    input_release(&input);
    return false;
}

static inline void input_list_release(InputList *list) {
    for (size_t i = 0; i < list->count; i++)
        input_release(&list->items[i]);
    free(list->items);
}
