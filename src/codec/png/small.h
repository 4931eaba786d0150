#pragma once

#include "exec/executor.h"

// Returns the IDAT chunks of `image`, in the host's arena. They are never larger than the fast
// encoder's.
Bytes png_small_pixels(Executor *exec, const Image *image, bool is_indexed);
