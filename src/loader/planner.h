// The order of an epoch over listed inputs. It depends on the seed, the epoch and the rank alone.
//
// All ranks shuffle the units alike. Their results then form one sequence, of which each rank takes
// an equal stretch, so a rank opens only its own archives.
#pragma once

#include "loader/listing.h"

typedef struct {
    bool shuffles;
    size_t buffer_size, rank, world;
} Ordering;

// Returns how many samples each rank gives in an epoch, if their number is known.
uint64_t quota_of(const Listing *listing, size_t world);

// Pushes the entries from the pipeline's start on, epoch after epoch, until it is halted.
void plan_epochs(Pipeline *pipeline, Listing *listing, Ordering ordering);

// Has the lanes count each image's results, which decodes at most a thumbnail. The pipeline's own
// thread calls this.
bool count_results(Pipeline *pipeline, Listing *listing, Report *report);
