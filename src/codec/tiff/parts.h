// This tells a file's true pages from its overviews, previews, masks and labels.
#pragma once

#include "codec/tiff/survey.h"

// Surveys the file as tiff_survey does, and sets each outline's part and owner. At least one
// becomes a page, unless all are labels.
bool tiff_survey_parts(Bytes file, Survey *survey, Report *report);

bool is_from_aperio(const Outline *outline);
bool is_from_qptiff(const Outline *outline);
