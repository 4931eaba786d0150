// Streams a file through yajl, keeping count of lines. Python writes NaN and Infinity, which JSON
// lacks; they arrive as the number 1e999, so that one such box does not cost the whole file.
#pragma once

#include <yajl/yajl_parse.h>

#include "rects/formats/reader.h"

// Zero but for the reader.
typedef struct {
    Reader *reader;
    yajl_handle parser;
    Span fed;       // what yajl is working on
    size_t counted; // how much of it `line` accounts for
    size_t line;
    bool in_string, is_escaped;
    const char *rest_of_word; // of NaN or Infinity, which may lie across two pieces
} JsonStream;

// A callback that returns 0 must have reported why.
bool json_stream_parse(JsonStream *stream, const yajl_callbacks *callbacks, void *context);

// For callbacks: the line of the present token.
size_t json_stream_line(JsonStream *stream);
// For the callbacks of brackets and braces: how far into the present piece that character lies.
size_t json_stream_offset(const JsonStream *stream);
