#pragma once

#include "exec/executor.h"

// The IDAT chunks of `image`, as small as libdeflate gets them, in the host's arena.
Bytes png_small_pixels(Executor *exec, const Image *image);
