// These functions read all the layers of a TIFF page into one image.
#pragma once

#include "codec/codec.h"

// Sets the source's `heap_bytes`, `helper_bytes` and `max_helpers`.
void tiff_count_decoding(Source *source);
void tiff_decode(Executor *host, const Source *source, const Image *image);
StripPlan tiff_plan_strips(const Source *source, size_t threads);
StripReader *tiff_open_strips(const Source *source, Executor *host);
