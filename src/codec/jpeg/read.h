#pragma once

#include "codec/codec.h"
#include "codec/jpeg/file.h"
#include "codec/jpeg/window.h"

bool jpeg_open(Source *source, Report *report);
void jpeg_decode(Executor *exec, const Source *source, const Image *image);
// The window is the whole picture, or one that jpeg_cover_area has given.
void jpeg_decode_window(Executor *exec, const Source *source, const JpegTarget *target);

// Whether the picture is so large that several threads decode it together.
bool jpeg_is_shared_by_threads(const JpegFile *jpeg);
