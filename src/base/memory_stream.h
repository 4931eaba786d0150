// A stream that writes to the heap. Unlike open_memstream, it reports when bytes were lost because
// memory ran out.
#pragma once

#include <stdio.h>

#include "base/base.h"

typedef struct {
    // The caller frees this, even after a failure.
    char *bytes;
    size_t size, capacity;
    bool is_short;
} MemoryStream;

// Returns NULL if memory is short.
FILE *memory_stream_open(MemoryStream *memory);
// Returns false if memory ran out, or if `stream` is NULL.
bool memory_stream_close(FILE *stream, const MemoryStream *memory);
