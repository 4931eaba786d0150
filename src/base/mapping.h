// A file mapped into memory.
#pragma once

#include "base/base.h"

typedef struct Mapping Mapping;

// Installs a handler for SIGBUS, once for the process. With it, the pages that a file loses when
// another process cuts it short read as zeros. Without it, reading them kills the process.
void mapping_catch_bus_errors(void);

// Returns NULL if the file cannot be mapped.
Mapping *mapping_open(int descriptor, size_t size);
Bytes mapping_bytes(const Mapping *mapping);
bool mapping_has_lost_pages(const Mapping *mapping);
void mapping_close(Mapping *mapping);
// Gives back the pages that lie within `used`, if it is mapped and is large enough to be worth
// that.
void mapping_give_back(Bytes used);

// Reading one byte of a mapped file makes the pages around it resident too, so a parser that hops
// from header to header would soon hold the whole file. It reports each hop here, and the pages are
// given back from time to time. Bytes that are not mapped are left alone. A walk starts zeroed.
typedef struct {
    const uint8_t *first_address, *last_address; // since pages were last given back
    size_t resident_bytes;                       // an estimate
} MappedWalk;

void mapped_walk_to(MappedWalk *walk, const uint8_t *address);
