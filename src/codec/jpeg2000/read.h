// This decodes a JPEG 2000 file on the CPU, whole or in strips.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg2000/openjpeg.h"

// This is what a source keeps as its parsed headers.
typedef struct {
    Codestream stream;
    PixelRecipe recipe;
} Jpeg2000File;

// Sets the memory that decoding the whole file takes.
void jpeg2000_count_decoding(Source *source);
void jpeg2000_decode(Executor *host, const Source *source, const Image *image);
StripPlan jpeg2000_plan_strips(const Source *source, size_t threads);
StripReader *jpeg2000_open_strips(const Source *source, Executor *host);
