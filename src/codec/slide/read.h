// Reading a level of a slide through OpenSlide, in cells, on every core.
#pragma once

#include "codec/codec.h"

// A source keeps this of the level that it reads.
typedef struct {
    Size cell;
    double downsample;
    size_t other_picture_count; // These are the label and the like, which are never read.
} SlideLevel;

// Chooses the cells for a level whose tiles have this size, and sets what decoding takes.
void slide_plan_cells(Source *source, Size tile);

void slide_decode(Executor *host, const Source *source, const Image *image);
StripPlan slide_plan_strips(const Source *source, size_t threads);
StripReader *slide_open_strips(const Source *source, Executor *host);
