// A JPEG from top to bottom: by our own decoder, and by libjpeg-turbo from where that declines.
#pragma once

#include "codec/codec.h"

StripPlan jpeg_plan_strips(const Source *source, size_t threads);
StripReader *jpeg_open_strips(const Source *source, Executor *host);
