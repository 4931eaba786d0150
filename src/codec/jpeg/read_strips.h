// This reads a JPEG in strips from top to bottom. Our own decoder starts, and libjpeg-turbo takes
// over if that declines.
#pragma once

#include "codec/codec.h"

StripPlan jpeg_plan_strips(const Source *source, size_t threads);
StripReader *jpeg_open_strips(const Source *source, Executor *host);
