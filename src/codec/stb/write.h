// These functions write stb_image_write's formats into memory.
#pragma once

#include <stdio.h>

#include "codec/codec.h"

// An StbWriter calls one of stb's writers, with stb_append and `stream`, on rows that have no
// padding.
typedef void (*StbWriter)(FILE *stream, const Image *packed, Report *report);

void stb_encode(Executor *host, StbWriter writer, const Image *image, EncodedFile *file);
void stb_append(void *stream, void *bytes, int size);

// The HDR writer takes this buffer instead of calling malloc. It has four bytes for each pixel of a
// row.
extern _Thread_local void *stb_hdr_row;
