// In a mask of only 0 and 255, the default padding of 255 would become part of the object.
#pragma once

#include "run/run.h"

// Looks at the first masks of a run that pads without --mask-fill, and fails if they are of that
// kind. A mask that cannot be read is passed over, since its image will report that.
bool check_masks_are_not_binary(Run *run, Report *report);
