// RECTS for a whole run: which boxes belong to which image.
#pragma once

#include "rects/folder.h"
#include "rects/formats/read.h"
#include "rects/match.h"
#include "rects/rect_list.h"

// Zero is closed.
typedef struct {
    const char *path;
    const BoxOptions *options;
    bool is_folder;
    BoxFolder folder;
    BoxList list;            // unless it is a folder
    Report unreadable;       // why that could not be parsed
    Names images;            // their paths
    ARRAY_OF(Match) matches; // with an entry of the list, or a stem of the folder
} Catalogue;

// Fails if there is no such file. One that cannot be parsed fails each image instead.
bool catalogue_open(Catalogue *catalogue, const char *path, bool recursive,
                    const BoxOptions *options, Report *report);
void catalogue_close(Catalogue *catalogue);

// Add every image of the run, then match them.
bool catalogue_add_image(Catalogue *catalogue, const char *path, const char *relative_path,
                         Report *report);
bool catalogue_match(Catalogue *catalogue, Report *report);

// Any thread may call this. A file of the image's own is read into `own`, for the caller to
// release.
bool catalogue_select(const Catalogue *catalogue, const char *path, BoxList *own,
                      BoxSelection *selection, Report *report);

// The image's entry in the list, or its stem in the folder; else NO_NAME.
uint32_t catalogue_entry_of(const Catalogue *catalogue, const char *path);

// Numbers the names of the set's classes. It leaves `names` empty where the files' own numbers
// serve.
bool catalogue_list_classes(const Catalogue *catalogue, Names *names, Report *report);

typedef struct {
    size_t images, entries;
    size_t images_without_entry, entries_without_image;
    const char *image_example, *entry_example; // of those
} Unmatched;

// All zero for a file that names no images.
Unmatched catalogue_unmatched(const Catalogue *catalogue, Report *report);
