// Each page of a file is opened on its own. A page index is a saved survey, so that a file of
// thousands of pages is not surveyed thousands of times.
#pragma once

#include "codec/codec.h"
#include "codec/tiff/survey.h"

// Takes the survey from the options' page index, or else makes it, and may leave an index in the
// source. The survey must be closed even if this fails.
bool tiff_survey_source(Source *source, Survey *survey, Report *report);
