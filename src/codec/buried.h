// A stream of images may have bytes of no known kind between them, such as the boundaries of a
// webcam's stream. A named file is not searched for these, since programs that overwrite a file
// leave parts of older pictures behind its end.
#pragma once

#include "codec/codec.h"

// Searches all that follows a JPEG or a PNG for further ones. It fails if they are files of their
// own, and warns if they may be what a camera appends to its photo.
bool check_for_buried_files(const Source *source, Report *report);
