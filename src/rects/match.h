// Pairs images with the entries of a box file: by longest path ending, else by stem, else by the
// number that a stem is or, for a frame, ends in.
#pragma once

#include "rects/box_list.h"

// All three indices are NO_NAME for an image with no entry. A match that is not unique names one of
// the rivals.
typedef struct {
    uint32_t entry;
    uint32_t rival_entry, rival_image;
    bool is_by_number;
} Match;

// Fills one match for each path.
bool match_images(const BoxList *list, const Names *paths, Match *matches, Report *report);

// Returns the path without the last dot of its file name and what follows that dot.
Span without_extension(Span path);
// Works like without_extension, but removes only the extension of an image format.
Span without_image_extension(Span name);
