// A result that replaces its own input takes over that file's metadata.
#pragma once

#include "codec/codec.h"

// `file`, which `format` wrote, with the metadata of `old`. The caller frees the result's `heap`.
EncodedFile with_old_metadata(const EncodedFile *file, const Codec *format, Shape shape,
                              const WriteOptions *options, const Source *old, Report *report);

// Fails if one picture in the place of `old` would lose its further pages or frames.
bool check_no_page_is_lost(const Source *old, Report *report);
