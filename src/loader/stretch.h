// The part of one file or archive that a rank takes in an epoch, as entries. An archive is read
// ahead by a thread of its own.
#pragma once

#include "loader/listing.h"

// This says which of a unit's results are wanted.
typedef struct {
    bool is_cut; // Otherwise all are.
    uint64_t skip, take;
    bool reaches_end; // The archive is read to its end, where it may prove to be damaged.
} Share;

// The caller sets the first four members.
typedef struct {
    Pipeline *pipeline;
    Listing *listing;
    size_t unit;
    Share share;
    struct MemberReader *archive;
    bool is_over;
} Stretch;

// Close it also after a failure.
bool stretch_open(Stretch *stretch, Report *report);
// Returns false at its end. A damaged archive's last entry is its failure.
bool stretch_next(Stretch *stretch, QueueEntry *entry);
void stretch_close(Stretch *stretch);
