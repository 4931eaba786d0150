// What a loader knows of its inputs before the first epoch. A unit is a file or an archive, as in
// the run's list of inputs.
#pragma once

#include "loader/pipeline.h"

// A zeroed Listing is empty.
typedef struct {
    const InputList *units;
    bool has_archives;
    // Some image of an archive has other members beside it, or a .cls member.
    _Atomic bool has_fields, has_label_fields;
    // For each unit, this is the index of its first image among all. One more entry has their
    // number.
    uint64_t *first_image;
    Names classes;   // These are the class folders, in sorted order.
    int32_t *labels; // Each unit has one, unless this is NULL.
    // Each image has this many results. It is NULL unless they were counted.
    uint32_t *result_counts;
    Told told;
} Listing;

// Counts the images of the archives, and finds the classes. Close it also after a failure.
bool listing_open(Listing *listing, Pipeline *pipeline, Report *report);
void listing_close(Listing *listing);

static inline uint64_t listed_images(const Listing *listing) {
    return listing->first_image[listing->units->count];
}

// Returns how many results these images have. Each is taken to have one if they were not counted.
uint64_t results_between(const Listing *listing, uint64_t first_image, uint64_t end_image);
