// A pack is a file that holds the results of many inputs, in input order: a tar, a series of tars,
// or a stack. Parcels reach it from any thread, and in any order.
#pragma once

#include "outputs/packs/parcel.h"
#include "rects/names.h"

typedef struct Pack Pack;

// What differs between tars and stacks. Only one thread at a time calls these, and they fail the
// pack's own report.
typedef struct {
    size_t size; // The kind's own type starts with a Pack, and has this size.
    // Checks the files that the pack would write, and returns whether they are there and finished.
    bool (*check)(Pack *pack);
    void (*write)(Pack *pack, const Parcel *parcel);
    void (*commit)(Pack *pack);
    void (*release)(Pack *pack);
} PackKind;

extern const PackKind tar_pack, stack_pack;

struct Pack {
    const PackKind *kind;
    const Request *request;
    Store *store;
    char path[PATH_MAX];  // For a series of tars, this has {part} in it.
    uint32_t checksum;    // This stands for the inputs and the options, and marks the files.
    ArchiveOrigin origin; // It is set if the pack is the tar of one archive.
    bool joins_archives;  // It takes all archives of the run, whose keys may well be the same.
    bool is_skipped;      // --skip-existing has found it finished.
    Names written;        // These are the files that have been put in place.
    Report report;

    pthread_mutex_t lock;
    Sequence waiting;
    bool is_writing, has_samples;
    bool lacks_inputs;     // An input has failed.
    bool is_worth_redoing; // An input has failed that another run may well manage.
    _Atomic bool has_failed;
    _Atomic size_t *waiting_bytes; // All packs of a run count their waiting parcels in this.
};

// The caller sets the members of `model` from `request` to `joins_archives`, its `waiting_bytes`,
// and the first turn in its `waiting`. Returns NULL on failure.
Pack *pack_open(const Pack *model, Report *report);
// Takes over the parcel, and writes all that are due. A turn that adds nothing has NULL. `verdict`
// is the report of the turn's input.
void pack_add(Pack *pack, Turn turn, Parcel *parcel, const Report *verdict);
// Puts the files in place, unless writing has failed or nothing was added.
void pack_commit(Pack *pack, Report *report);
// Removes what was not committed. `pack` may be NULL.
void pack_close(Pack *pack);

// The rest is for the kinds of pack.

// `path` has to outlive the destination.
Destination pack_destination(const Pack *pack, const char *path);
// Checks one file, and returns whether an earlier run has finished it from the same inputs, with
// the same options.
bool pack_check_file(Pack *pack, const char *path);
// Marks a file that has all its bytes, and ends the writing.
bool pack_end_file(Pack *pack, Destination *destination);
