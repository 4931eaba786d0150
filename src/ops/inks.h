// The pixels that marks are painted with.
#pragma once

#include "ops/value.h"
#include "rects/labels/font.h"

// Writes COVERAGE_LEVELS pixels: `value`, then steps from it to black or white, whichever reads
// better on it.
bool mix_inks(const Value *value, Shape shape, unsigned maxval, uint8_t *inks, Report *report);
