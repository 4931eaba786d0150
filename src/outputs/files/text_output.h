// Writing a text that was put together in memory to its file, whole or not at all.
#pragma once

#include "base/memory_stream.h"
#include "outputs/files/destination.h"

// Takes over the stream. Without `is_whole`, memory was short and nothing is written.
void write_text(Destination *destination, FILE *out, MemoryStream *memory, bool is_whole,
                Report *report);
// Does the same, and commits the file.
void store_text(Destination destination, FILE *out, MemoryStream *memory, bool is_whole,
                Report *report);

// Writes what `put` gives, and commits the file. A regular file's text is never in memory whole.
void store_long_text(Destination destination, bool (*put)(void *context, FILE *out, Report *report),
                     void *context, Report *report);
