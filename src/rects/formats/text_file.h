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

// Returns the name to use for `path` in messages.
const char *text_file_name(const char *path);

// Reads the first piece, without its byte order mark. "-" is standard input. The caller must close
// the file even if this fails.
bool text_file_open(TextFile *file, const char *path, Report *report);
// Works like text_file_open, but takes over an open stream. A NULL stream is reported as a failure
// to open, using errno.
bool text_file_open_stream(TextFile *file, FILE *stream, const char *name, Report *report);
// Replaces the piece with the next, which is empty at the end.
bool text_file_advance(TextFile *file, Report *report);
// Extends the first piece to the whole file.
bool text_file_load_rest(TextFile *file, Report *report);
// Extends the first piece to the whole file, which must be UTF-8.
bool text_file_read_rest(TextFile *file, Report *report);
// Extends the first piece to the whole file, and converts that to UTF-8.
bool text_file_convert_rest(TextFile *file, const char *encoding, Report *report);
void text_file_close(TextFile *file);
