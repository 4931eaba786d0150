#pragma once

#include "codec/codec.h"

bool jpeg_open(Source *source, Report *report);
void jpeg_decode(Executor *exec, const Source *source, const Image *image);
