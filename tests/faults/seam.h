// Linked into ncvtool-faults alone, between the tool and the system.
//
// NCVTOOL_FAULT="KIND N" fails the Nth call of that kind, from 1, and "KIND N+" every later one
// too. On exit, one line goes to the file NCVTOOL_FAULT_LOG: the calls of that kind that were made,
// the first to fail, and the mapped pages, descriptors and GPU objects that are still held.
#pragma once

#include "base/base.h"

typedef enum {
    HELD_PAGES,
    HELD_DESCRIPTORS,
    HELD_GPU_OBJECTS,
    HELD_KINDS,
} Held;

bool fault_strikes(const char *kind, const char *call);
void note_held(Held what, long change);

// Starts the function that `ld --wrap` puts in place of `name`, which it can call as __real_name.
#define WRAP(name, Result, ...)                                                                    \
    Result __real_##name(__VA_ARGS__);                                                             \
    Result __wrap_##name(__VA_ARGS__)
