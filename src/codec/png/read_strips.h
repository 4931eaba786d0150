// This reads a PNG in strips from top to bottom. It uses ISA-L, because libdeflate inflates only
// whole streams.
#pragma once

#include "codec/codec.h"

StripPlan png_plan_strips(const Source *source, size_t threads);
StripReader *png_open_strips(const Source *source, Executor *host);
