// Seeded images with alpha in any band, no-data and a mask.
#pragma once

#include "differential.h"
#include "ops/validity.h"

typedef struct {
    NoData nodata;
    Roles roles;
} Meaning;

// These are bits, which may be combined.
enum {
    WITH_NODATA = 1,
    WITH_ALPHA = 2,
    WITH_MASK = 4,
    MEANING_KINDS = 8,
};

// An image with too few channels gets no alpha, or no mask.
Meaning any_meaning(uint64_t *random, Shape shape, size_t kind);

// Fills an image in host memory. It gets long and short gaps, and stretches of equal alpha.
void fill_gapped(const Image *image, Content content, Meaning meaning, uint64_t seed);

// Returns such an image as an input of the trial.
Image trial_gapped_input(Trial *trial, Shape shape, Meaning meaning);

// Returns a new image in host memory. The caller frees its data.
Image host_image(Shape shape);

// Runs the cases of a differential test that have more than MAX_CHANNELS.
void differential_wide(const Differential *test);
