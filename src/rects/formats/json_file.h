// A JSON box file while it is being read.
#pragma once

#include "rects/formats/json_cursor.h"
#include "rects/formats/reader.h"

// To initialise it, set the first three members and zero the rest. Free `scratch.items` afterwards.
typedef struct {
    Reader *reader;
    Span text; // all of the file
    JsonCursor json;
    JsonScratch scratch;
    size_t counted_bytes, line_breaks; // Lines are counted only as far as a message needs them.
} JsonFile;

static inline size_t json_file_line(JsonFile *file, const char *position) {
    size_t offset = (size_t)(position - file->text.start);
    for (; file->counted_bytes > offset; file->counted_bytes--)
        file->line_breaks -= file->text.start[file->counted_bytes - 1] == '\n';
    for (; file->counted_bytes < offset; file->counted_bytes++)
        file->line_breaks += file->text.start[file->counted_bytes] == '\n';
    return file->line_breaks + 1;
}

// Returns what a string or a number says, trimmed. The text is valid until the next call.
static inline Span json_file_text(JsonFile *file, Span value) {
    return trimmed(json_text_of(value, &file->scratch, file->reader->report));
}
