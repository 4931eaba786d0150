// One JSON object a line, through yajl. A NULL key adds to an array.
#pragma once

#include <stdio.h>
#include <yajl/yajl_gen.h>

#include "base/base.h"

// A thread writes one line at a time. These give NULL and false if memory is short.
yajl_gen json_begin_line(FILE *out);
bool json_end_line(yajl_gen json, FILE *out);

void json_key(yajl_gen json, const char *key);
// NULL text is null.
void json_text(yajl_gen json, const char *key, const char *text);
void json_count(yajl_gen json, const char *key, size_t count);
void json_flag(yajl_gen json, const char *key, bool flag);
void json_milliseconds(yajl_gen json, const char *key, double ms);
