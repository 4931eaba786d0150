// An input that goes through its chain in strips. One step gathers the strips, and each of its
// results is a part, which goes down the rest of the chain as soon as its rows are there.
#pragma once

#include "base/file.h"
#include "flow/parts.h"

typedef struct {
    const Part *whole; // It has been counted, which has listed the results.
    const FileBuffer *file;
    size_t gathering_step;
    Regions regions;
    PartNeeds part_needs;
    Sink *sink;
} Stream;

Needs stream_count(Stream *stream, bool on_gpu);
// Puts every result into `sink`.
void stream_run(Stream *stream, Arenas arenas, Sink *sink);
