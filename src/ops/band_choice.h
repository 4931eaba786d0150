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

// Fills `picks` with the bands that make a picture of so many channels, and returns their count, or
// 0 on failure. Where the frame's roles leave that open, it settles them.
size_t find_picture_bands(Frame *frame, size_t channels, uint16_t picks[MAX_CHANNELS],
                          Report *report);

// These two make 1 to 4 channels of a frame that has only those bands. The first drops what is not
// wanted, flattening alpha onto `background` unless that is NULL. The second adds what is missing,
// and leaves the frame's `bands` to the caller.
void drop_channels(Executor *exec, Frame *frame, size_t channels, const Value *background);
void add_channels(Executor *exec, Frame *frame, size_t channels);
