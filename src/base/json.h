// Writes one JSON object per line, through yajl. With a NULL key, a value is added to the open
// array.
#pragma once

#include <stdio.h>
#include <yajl/yajl_gen.h>

#include "base/base.h"

// These begin and end a line, and return NULL and false if memory is short. A thread can write only
// one line at a time.
yajl_gen json_begin_line(FILE *out);
bool json_end_line(yajl_gen json, FILE *out);

// Writes one string by itself, outside any line. Returns false if memory is short.
bool json_put_text(const char *text, FILE *out);

void json_key(yajl_gen json, const char *key);
// Writes JSON's null if `text` is NULL.
void json_text(yajl_gen json, const char *key, const char *text);
void json_count(yajl_gen json, const char *key, size_t count);
// Writes NaN and the infinities as the texts "nan", "inf" and "-inf".
void json_number(yajl_gen json, const char *key, double number);
void json_flag(yajl_gen json, const char *key, bool flag);
void json_milliseconds(yajl_gen json, const char *key, double ms);
