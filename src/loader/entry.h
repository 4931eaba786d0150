// One place in the order of an epoch: an input, an archive's failure, or the epoch's end.
#pragma once

#include "inputs/archive_input.h"
#include "loader/fault.h"

// An archive stays open while any entry needs it. It is one block from malloc, or the start of one.
typedef struct {
    ArchiveInput images;
    _Atomic size_t users;
} SharedArchive;

void shared_archive_release(SharedArchive *archive);

typedef struct {
    Input input; // It owns nothing.
    // An archive's member is one user of the first two.
    SharedArchive *archive;
    Sample *sample;
    const Member *member;
    Bytes bytes; // These are empty unless `is_in_memory` is set.
    void *own;   // The entry frees this, which may hold the bytes and the path.
    bool is_in_memory;

    uint64_t epoch, turn;
    int64_t index, label;
    size_t skip, take;     // The input gives up to `take` of its results, after the first `skip`.
    size_t weight;         // It holds about this many bytes.
    size_t archive_number; // Archives are numbered in the order in which the epoch opens them.
    bool opens_archive;    // It is the first that its archive has given.
    uint32_t *count;       // If this is not NULL, the results are only counted, into it.

    Fault *fault; // If it is not NULL, this is all that the entry stands for.
    bool ends_epoch;
    uint64_t quota; // At its end, an epoch with fewer samples than this repeats some.
} QueueEntry;

// Frees all that the entry holds.
void entry_release(QueueEntry *entry);
