// A text file, read a piece at a time so that a large data set is never in memory whole.
#pragma once

#include <stdio.h>

#include "base/array.h"
#include "rects/span.h"

typedef struct {
    const char *name; // for messages
    FILE *stream;
    size_t bytes_read;
    ARRAY_OF(char) buffer;
    Span text; // the present piece
} TextFile;

// What messages call a path.
const char *text_file_name(const char *path);

// Reads the first piece, without its byte order mark. "-" is standard input. Close it even if this
// fails.
bool text_file_open(TextFile *file, const char *path, Report *report);
// The same for a stream, which it takes over. NULL stands for a failure to open, with errno set.
bool text_file_open_stream(TextFile *file, FILE *stream, const char *name, Report *report);
// Replaces the piece with the next, which is empty at the end.
bool text_file_advance(TextFile *file, Report *report);
// Extends the first piece to the whole file, which must be UTF-8.
bool text_file_read_rest(TextFile *file, Report *report);
// Extends the first piece to the whole file, and converts that to UTF-8.
bool text_file_convert_rest(TextFile *file, const char *encoding, Report *report);
void text_file_close(TextFile *file);
