// This carries a JPEG file's metadata over when the file is edited in place.
#pragma once

#include "codec/codec.h"

void jpeg_carry_over(const Source *old, Shape shape, const Metadata *metadata,
                     const WriteOptions *options, FileEdit *edit, Report *report);
