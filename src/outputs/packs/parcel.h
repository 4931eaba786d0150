// A parcel is all that one input adds to a tar or a stack. It holds that until its turn has come.
#pragma once

#include "base/sequence.h"
#include "codec/byte_array.h"
#include "outputs/files/destination.h"

// This is a range of a parcel's bytes.
typedef struct {
    size_t start, size;
} Extent;

typedef struct {
    size_t name; // The name starts here in the parcel's `names`.
    Extent extent;
    bool starts_sample, is_mask;
} ParcelEntry;

typedef struct {
    Turn turn;
    bool is_of_damaged_archive;
    ARRAY_OF(ParcelEntry) entries;
    ByteArray names;

    // A parcel's first bytes are in memory. The rest, as of a slide's patches, wait in a temporary
    // file beside `neighbour`.
    pthread_mutex_t lock;
    ByteArray memory;
    Temporary spool;
    size_t size;
    const char *neighbour;
} Parcel;

// Returns NULL on failure.
Parcel *parcel_create(Temporaries *temporaries, const char *neighbour, Report *report);
// `parcel` may be NULL.
void parcel_destroy(Parcel *parcel);
// Returns how much memory the parcel holds.
size_t parcel_weight(const Parcel *parcel);

// Any thread may call this.
Extent parcel_store(Parcel *parcel, const EncodedFile *file, Report *report);
// The entry's name is `key` followed by `ending`.
void parcel_add_entry(Parcel *parcel, Span key, const char *ending, ParcelEntry entry,
                      Report *report);

static inline const char *entry_name_in(const Parcel *parcel, const ParcelEntry *entry) {
    return (const char *)parcel->names.items + entry->name;
}

// Calls `take` with the bytes of the extent, in one or more parts. Returns false, with errno set,
// if that does or if they cannot be read.
bool parcel_read(const Parcel *parcel, Extent extent, bool (*take)(void *context, Bytes bytes),
                 void *context);
