// This finds the size of a TIFF's pixels.
#pragma once

#include "codec/metadata.h"
#include "codec/tiff/survey.h"

// Returns the resolution of the directory at `index` as it is stored, before any orientation.
// `stated` is what the file's stack says of it, if anything.
Resolution tiff_resolution(const Survey *survey, size_t index, Resolution stated);

// Takes pixels to the metre, and returns no resolution unless both are positive and finite.
Resolution resolution_of(double across, double down);
// Returns the length of the unit that the text's first line names, or NaN if it names none.
double metres_in_unit(Bytes text);
// Returns the value of a rational tag, or 0 if there is none.
double tiff_rational(Bytes file, size_t directory, unsigned tag);
