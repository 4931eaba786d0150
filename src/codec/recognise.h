// Which format a file has, by its content.
#pragma once

#include "codec/codec.h"

// NULL comes with a failure that names what the file is, where that is known.
const Codec *recognise_format(Bytes file, Report *report);

// That of an image format which no codec reads, such as heic.
bool is_foreign_extension(const char *extension);
