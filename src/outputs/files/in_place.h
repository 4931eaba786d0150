// A result that replaces its own input takes over that file's metadata.
#pragma once

#include "codec/codec.h"

// Fails if one picture in the place of `old` would lose its further pages or frames. Warns if a
// file of this format cannot take over its metadata.
bool check_edit_in_place(const Source *old, const Codec *format, Report *report);

// Returns `file`, which `format` wrote, with the metadata of `old`. The caller frees its `heap`.
EncodedFile with_old_metadata(const EncodedFile *file, const Codec *format, Shape shape,
                              const Metadata *metadata, const WriteOptions *options,
                              const Source *old, Report *report);
