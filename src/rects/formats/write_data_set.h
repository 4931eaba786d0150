// Writes the data.yaml of a set whose images lie in images/SPLIT beside it.
#pragma once

#include <stdio.h>

#include "rects/formats/data_set.h"

#define DATA_SET_SIGNATURE "# ncvtool wrote this set."

// It says all that `original` says, apart from where that set lies and how it is downloaded.
bool write_data_set(const DataSet *original, bool omits_keypoints, FILE *out, Report *report);
