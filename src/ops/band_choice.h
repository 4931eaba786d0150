// Choosing a frame's bands: by a list of numbers and names, or as the channels of a picture.
#pragma once

#include "ops/operation.h"
#include "ops/value.h"

// Fills `picks` from a list such as "3,nir,1", and returns their count, or 0 on failure. Without a
// frame, it checks only the list's form.
size_t parse_band_list(const char *list, const Frame *frame, uint16_t picks[MAX_BANDS],
                       Report *report);

// The frame's `bands` are left to the caller, who has to own the new list.
void pick_bands(Executor *exec, Frame *frame, const uint16_t *picks, size_t count);

// These two make 1 to 4 channels of a picture. The first drops those that are not wanted,
// flattening alpha onto `background` unless that is NULL. The second adds those that are missing.
void drop_channels(Executor *exec, Frame *frame, size_t channels, const Value *background);
void add_channels(Executor *exec, Frame *frame, size_t channels);
