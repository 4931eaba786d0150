// Aperio's scanners sometimes lose a tile of a smaller level, although there is tissue under it.
#pragma once

#include "codec/tiff/survey.h"

// Returns whether the level lacks a tile in a place where the full picture has one.
bool tiff_level_has_holes(Bytes file, const Outline *level, const Outline *full);
