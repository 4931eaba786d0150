// This opens a page of a TIFF file: it finds its layers, and what the file says about them.
#pragma once

#include "codec/codec.h"

bool tiff_open(Source *source, Report *report);
