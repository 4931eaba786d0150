// What a JPEG file that is edited in place keeps of its old self.
#pragma once

#include "codec/codec.h"

void jpeg_carry_over(const Source *old, Shape shape, const WriteOptions *options, FileEdit *edit,
                     Report *report);
