// A Catalogue holds the RECTS argument for a whole run, and knows which boxes belong to which
// image.
#pragma once

#include "rects/folder.h"
#include "rects/formats/read.h"
#include "rects/match.h"
#include "rects/rect_list.h"

// A zeroed Catalogue is closed.
typedef struct {
    const char *path;
    const BoxOptions *options;
    bool is_folder;
    BoxFolder folder;
    BoxList list;      // used unless RECTS is a folder
    Report unreadable; // why `list` could not be parsed
    Names images;      // the paths of the run's images
    // Each image is matched with an entry of the list, or with a stem of the folder.
    ARRAY_OF(Match) matches;
} Catalogue;

// Fails if there is no such file. A file that cannot be parsed fails each image instead.
bool catalogue_open(Catalogue *catalogue, const char *path, bool recursive,
                    const BoxOptions *options, Report *report);
void catalogue_close(Catalogue *catalogue);

// Add every image of the run, then match them.
bool catalogue_add_image(Catalogue *catalogue, const char *path, const char *relative_path,
                         Report *report);
bool catalogue_match(Catalogue *catalogue, Report *report);

// Selects an image's boxes, and may be called from any thread. If the image has its own box file,
// that is read into `own`, which the caller releases.
bool catalogue_select(const Catalogue *catalogue, const char *path, BoxList *own,
                      BoxSelection *selection, Report *report);

// Returns the image's entry in the list or its stem in the folder, or NO_NAME if it has none.
uint32_t catalogue_entry_of(const Catalogue *catalogue, const char *path);

// Adds the names of all classes to `names`, which numbers them. It leaves `names` empty if the
// classes already have numbers that can be used.
bool catalogue_list_classes(const Catalogue *catalogue, Names *names, Report *report);

typedef struct {
    size_t images, entries;
    size_t images_without_entry, entries_without_image;
    // These name the first image without an entry, and the first entry without an image.
    const char *image_example, *entry_example;
} Unmatched;

// Counts the images and entries that have no match. All counts are zero for a file that names no
// images.
Unmatched catalogue_unmatched(const Catalogue *catalogue, Report *report);
