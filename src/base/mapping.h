// A file mapped into memory. If another process cuts the file short, the lost pages read as zeros,
// where they would otherwise kill the process with SIGBUS.
#pragma once

#include "base/base.h"

typedef struct Mapping Mapping;

// NULL if the file cannot be mapped.
Mapping *mapping_open(int descriptor, size_t size);
Bytes mapping_bytes(const Mapping *mapping);
bool mapping_has_lost_pages(const Mapping *mapping);
void mapping_close(Mapping *mapping);
