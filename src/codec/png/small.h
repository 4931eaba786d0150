#pragma once

#include "exec/executor.h"

// The IDAT chunks of `image`, never larger than the fast encoder's, in the host's arena.
Bytes png_small_pixels(Executor *exec, const Image *image, bool is_indexed);
