// What `info` says about a file: its shape, and what its samples mean.
#pragma once

#include <stdio.h>

#include "codec/codec.h"

// Each writes one line, which gives the file this shape.
void describe_as_text(const char *path, const Source *source, Shape shape, FILE *out);
// `report` says whether the file could be read. Returns false if memory is short.
bool describe_as_json(const char *path, const Source *source, Shape shape, const Report *report,
                      FILE *out);
