// Streams a file through yajl, keeping count of lines. Python writes NaN and Infinity, which JSON
// lacks; they arrive as the number 1e999, so that one such box does not cost the whole file.
#pragma once

#include <yajl/yajl_parse.h>

#include "rects/formats/reader.h"

// To initialise it, set `reader` and zero the rest.
typedef struct {
    Reader *reader;
    yajl_handle parser;
    Span fed;       // what yajl is working on
    size_t counted; // the bytes of `fed` that `line` accounts for
    size_t line;
    bool in_string, is_escaped;
    // This is the unread rest of NaN or Infinity, which may be split between two pieces of the
    // file.
    const char *rest_of_word;
} JsonStream;

// A callback that returns 0 must have reported why.
bool json_stream_parse(JsonStream *stream, const yajl_callbacks *callbacks, void *context);

// Returns the line of the current token. Call it from a callback.
size_t json_stream_line(JsonStream *stream);
// Returns the offset of a bracket or brace within the current piece of the file. Call it from that
// character's callback.
size_t json_stream_offset(const JsonStream *stream);
