#include "base/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory_stream.h"
#include "base/text.h"

// yajl does not check all of its allocations, so its small generator is allocated from this fixed
// buffer instead of the heap.
static _Thread_local struct {
    max_align_t room[256];
    size_t used;
    bool is_whole;
} line;

static void *take_room(void *unused, size_t bytes) {
    (void)unused;
    size_t first = line.used;
    line.used += divide_up(bytes, sizeof *line.room);
    return line.used <= COUNT_OF(line.room) ? &line.room[first] : NULL;
}

// yajl reallocates only its output buffer, which it does not use when it prints through a callback.
static void *refuse_growth(void *unused, void *block, size_t bytes) {
    (void)unused, (void)block, (void)bytes;
    return NULL;
}

static void keep_room(void *unused, void *block) {
    (void)unused, (void)block;
}

static void put_json(void *out, const char *text, size_t length) {
    fwrite(text, 1, length, out);
}

static yajl_gen begin(FILE *out) {
    line.used = 0;
    line.is_whole = true;
    yajl_gen json = yajl_gen_alloc(&(yajl_alloc_funcs){
        .malloc = take_room, .realloc = refuse_growth, .free = keep_room, .ctx = NULL});
    if (json)
        yajl_gen_config(json, yajl_gen_print_callback, put_json, out);
    return json;
}

yajl_gen json_begin_line(FILE *out) {
    yajl_gen json = begin(out);
    if (json)
        yajl_gen_map_open(json);
    return json;
}

bool json_put_text(const char *text, FILE *out) {
    yajl_gen json = begin(out);
    if (!json)
        return false;
    json_text(json, NULL, text);
    yajl_gen_free(json);
    return line.is_whole;
}

bool json_end_line(yajl_gen json, FILE *out) {
    yajl_gen_map_close(json);
    yajl_gen_free(json);
    fputc('\n', out);
    return line.is_whole;
}

void json_key(yajl_gen json, const char *key) {
    if (key)
        yajl_gen_string(json, (const unsigned char *)key, strlen(key));
}

void json_text(yajl_gen json, const char *key, const char *text) {
    json_key(json, key);
    if (!text) {
        yajl_gen_null(json);
        return;
    }
    MemoryStream escaped;
    FILE *stream = memory_stream_open(&escaped);
    if (stream)
        put_escaped(text, true, stream);
    line.is_whole = memory_stream_close(stream, &escaped) && line.is_whole;
    yajl_gen_string(json, (const unsigned char *)(escaped.size ? escaped.bytes : ""), escaped.size);
    free(escaped.bytes);
}

void json_count(yajl_gen json, const char *key, size_t count) {
    json_key(json, key);
    yajl_gen_integer(json, (long long)count);
}

void json_number(yajl_gen json, const char *key, double number) {
    char text[32];
    snprintf(text, sizeof text, "%.15g", isnan(number) ? NAN : number);
    if (isfinite(number) && strtod(text, NULL) != number)
        snprintf(text, sizeof text, "%.17g", number);
    json_key(json, key);
    if (isfinite(number))
        yajl_gen_number(json, text, strlen(text));
    else
        json_text(json, NULL, text);
}

void json_flag(yajl_gen json, const char *key, bool flag) {
    json_key(json, key);
    yajl_gen_bool(json, flag);
}

void json_milliseconds(yajl_gen json, const char *key, double ms) {
    char digits[32];
    json_key(json, key);
    yajl_gen_number(json, digits, (size_t)snprintf(digits, sizeof digits, "%.3f", ms));
}
