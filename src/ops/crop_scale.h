// Under --mpp and --level, a crop's options count other pixels than those that are cut.
#pragma once

#include "ops/crop_settings.h"

// Returns the settings in the pixels of `input`, of which `factors` make one of a result's.
CropSettings crop_settings_in_pixels_of(const CropSettings *settings, const Frame *input,
                                        const double factors[2]);

// Returns the size of the result that is made from a part of the input.
Size due_size_of_cut(const CropSettings *settings, Area area, const double factors[2]);

// Returns the part of an image of the shape `to` that lies where `area` does in one of the shape
// `from`.
Area area_at_other_size(Area area, Shape from, Shape to);
