#include "core/json.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"

static void put_json(void *out, const char *text, size_t length) {
    fwrite(text, 1, length, out);
}

yajl_gen json_begin_line(FILE *out) {
    yajl_gen json = yajl_gen_alloc(NULL);
    if (json) {
        yajl_gen_config(json, yajl_gen_print_callback, put_json, out);
        yajl_gen_map_open(json);
    }
    return json;
}

void json_end_line(yajl_gen json, FILE *out) {
    yajl_gen_map_close(json);
    yajl_gen_free(json);
    fputc('\n', out);
}

void json_key(yajl_gen json, const char *key) {
    if (key)
        yajl_gen_string(json, (const unsigned char *)key, strlen(key));
}

void json_text(yajl_gen json, const char *key, const char *text) {
    json_key(json, key);
    char *escaped = NULL;
    size_t length = 0;
    FILE *stream = text ? open_memstream(&escaped, &length) : NULL;
    if (stream)
        put_escaped(text, true, stream);
    if (stream && fclose(stream) == 0)
        yajl_gen_string(json, (const unsigned char *)escaped, length);
    else
        yajl_gen_null(json);
    free(escaped);
}

void json_count(yajl_gen json, const char *key, size_t count) {
    json_key(json, key);
    yajl_gen_integer(json, (long long)count);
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

void json_shape(yajl_gen json, Shape shape) {
    json_count(json, "width", shape.width);
    json_count(json, "height", shape.height);
    json_count(json, "channels", shape.channels);
    json_text(json, "type", sample_type_names[shape.type]);
}
