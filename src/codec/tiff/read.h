// These functions decode a TIFF page's chunks to pixels, on all threads.
#pragma once

#include "codec/codec.h"

void tiff_decode(Executor *host, const Source *source, const Image *image);
StripPlan tiff_plan_strips(const Source *source, size_t threads);
StripReader *tiff_open_strips(const Source *source, Executor *host);
