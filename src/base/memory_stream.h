// A stream into the heap. Unlike open_memstream, it tells when bytes were lost for want of memory.
#pragma once

#include <stdio.h>

#include "base/base.h"

typedef struct {
    char *bytes; // the caller's to free, in any case
    size_t size, capacity;
    bool is_short;
} MemoryStream;

// NULL if memory is short.
FILE *memory_stream_open(MemoryStream *memory);
// False if memory was short. Takes NULL too.
bool memory_stream_close(FILE *stream, const MemoryStream *memory);
