// These functions recognise a file's format.
#pragma once

#include "codec/codec.h"

// Returns the codec that matches the file's content. If none does, it returns NULL, with an error
// that says what the file is where that is known.
const Codec *recognise_format(Bytes file, Report *report);

// Returns the codec whose signature the bytes start with, or NULL.
const Codec *codec_by_signature(Bytes file);
bool has_tar_signature(Bytes file);

// Returns whether the extension belongs to an image format that no codec reads, such as jxl.
bool is_foreign_extension(const char *extension);
