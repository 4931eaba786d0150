// Opening an input as a source, without taking more memory than the budget has granted.
#pragma once

#include "archive/sample.h"
#include "base/file.h"
#include "codec/geo/sidecars.h"
#include "flow/input.h"

// Where an input's bytes are, if not in the file of its name.
typedef struct {
    const Sample *sample;
    const Member *member; // It is NULL unless the input is in an archive.
    const Bytes *bytes;   // It is NULL unless the input is in memory already.
    Bytes head;           // This much of standard input has been read already.
} InputOrigin;

// Opens the source. A file of more than `max_read_bytes` is only mapped for now. The caller
// closes `*sidecars` after the source.
bool open_input(const Input *input, InputOrigin origin, const ReadOptions *options,
                size_t max_read_bytes, FileBuffer *file, Sidecars **sidecars, Source *source,
                Report *report);

// Reads a file that was only mapped, and fails if it has changed since.
bool read_all_of_input(const Input *input, FileBuffer *file, Source *source, Report *report);
