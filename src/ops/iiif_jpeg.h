// IIIF's level 0 requires JPEG, so a pyramid in another format gets each picture as JPEG too.
#pragma once

#include "exec/executor.h"
#include "ops/value.h"

// Returns the pixels as JPEG holds them: the full range, or 0 to `maxval`, mapped to 8 bits, and
// alpha flattened onto `background`, or onto white if that is NULL.
Image pixels_for_jpeg(Executor *exec, Image pixels, unsigned maxval, const Value *background);
