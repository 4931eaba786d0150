#pragma once

#include "codec/codec.h"

bool png_open(Source *source, Report *report);
void png_decode(Executor *exec, const Source *source, const Image *image);
