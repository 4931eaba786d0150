// Only the XML of a Leica SCN file tells its tissue from the picture of the glass and its label.
#pragma once

#include "codec/tiff/survey.h"

// Marks labels and overviews. It does nothing to a file of another kind.
bool tiff_mark_leica_parts(Survey *survey, Report *report);
