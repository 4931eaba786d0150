#include "rects/formats/json_stream.h"

#include <setjmp.h>
#include <stdlib.h>

static void count_lines(JsonStream *stream, size_t offset) {
    if (offset <= stream->counted)
        return;
    const char *at = stream->fed.start + stream->counted, *end = stream->fed.start + offset;
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        stream->line++;
    stream->counted = offset;
}

size_t json_stream_line(JsonStream *stream) {
    count_lines(stream, min_size(yajl_get_bytes_consumed(stream->parser), stream->fed.length));
    return stream->line;
}

size_t json_stream_offset(const JsonStream *stream) {
    return (size_t)(stream->fed.start - stream->reader->file.text.start) +
           yajl_get_bytes_consumed(stream->parser) - 1;
}

static bool fail_to_parse(JsonStream *stream, Span cause) {
    return FAIL_AT_LINE(stream->reader, json_stream_line(stream),
                        "not valid JSON (%.*s); repair the file or export it again", QUOTED(cause));
}

static bool check(JsonStream *stream, yajl_status status) {
    if (status != yajl_status_error)
        return status == yajl_status_ok;
    unsigned char *message = yajl_get_error(stream->parser, 0, NULL, 0);
    Span cause = span_of((const char *)message);
    take_until(&cause, ':');
    fail_to_parse(stream, trimmed(cause));
    yajl_free_error(stream->parser, message);
    return false;
}

static bool feed(JsonStream *stream, Span text) {
    stream->fed = text;
    bool ok = check(stream, yajl_parse(stream->parser, (const uint8_t *)text.start, text.length));
    count_lines(stream, text.length);
    stream->fed.length = stream->counted = 0;
    return ok;
}

// Returns where the next NaN or Infinity starts, or `end`.
static const char *find_word(JsonStream *stream, const char *at, const char *end) {
    bool in_string = stream->in_string;
    for (at += stream->is_escaped; at < end; at++) {
        in_string ^= *at == '"';
        if (*at == '\\')
            at++;
        else if ((*at == 'N' || *at == 'I') && !in_string)
            break;
    }
    stream->in_string = in_string;
    stream->is_escaped = at > end;
    return at > end ? end : at;
}

static bool feed_piece(JsonStream *stream, Span piece) {
    for (const char *at = piece.start, *end = span_end(piece); at < end;) {
        if (*stream->rest_of_word) {
            if (*at++ != *stream->rest_of_word++)
                return fail_to_parse(stream, span_of("a word outside quotes"));
            continue;
        }
        const char *word = find_word(stream, at, end);
        if (!feed(stream, span_between(at, word)))
            return false;
        at = word;
        if (word < end) {
            stream->rest_of_word = *word == 'N' ? "NaN" : "Infinity";
            if (!feed(stream, span_of("1e999")))
                return false;
        }
    }
    return true;
}

// yajl checks none of its allocations, so a failed one leaves yajl by longjmp. That skips its
// clean-up, so its blocks are recorded here to be freed.
typedef struct {
    void *blocks[16]; // yajl holds eight at most
    jmp_buf exhausted;
} ParserMemory;

static void **slot_of(ParserMemory *memory, const void *block) {
    for (size_t i = 0; i < COUNT_OF(memory->blocks); i++)
        if (memory->blocks[i] == block)
            return &memory->blocks[i];
    longjmp(memory->exhausted, 1);
}

static void *resize_block(void *context, void *block, size_t bytes) {
    ParserMemory *memory = context;
    void **slot = slot_of(memory, block), *resized_block = realloc(block, bytes);
    if (!resized_block)
        longjmp(memory->exhausted, 1);
    return *slot = resized_block;
}

static void *new_block(void *context, size_t bytes) {
    return resize_block(context, NULL, bytes);
}

static void free_block(void *context, void *block) {
    *slot_of(context, block) = NULL;
    free(block);
}

static bool parse_within(ParserMemory *memory, JsonStream *stream, const yajl_callbacks *callbacks,
                         void *context) {
    Reader *reader = stream->reader;
    if (setjmp(memory->exhausted))
        return fail_out_of_memory(reader->report);
    yajl_alloc_funcs functions = {
        .malloc = new_block, .realloc = resize_block, .free = free_block, .ctx = memory};
    stream->parser = yajl_alloc(callbacks, &functions, context);
    stream->line = 1;
    stream->rest_of_word = "";
    bool ok = true;
    while (ok && reader->file.text.length)
        ok = feed_piece(stream, reader->file.text) &&
             text_file_advance(&reader->file, reader->report);
    ok = ok && check(stream, yajl_complete_parse(stream->parser));
    yajl_free(stream->parser);
    return ok;
}

bool json_stream_parse(JsonStream *stream, const yajl_callbacks *callbacks, void *context) {
    ParserMemory memory = {0};
    bool ok = parse_within(&memory, stream, callbacks, context);
    for (size_t i = 0; i < COUNT_OF(memory.blocks); i++)
        free(memory.blocks[i]);
    return ok;
}
