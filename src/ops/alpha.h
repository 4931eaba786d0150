// Changes between the ways in which a frame can be transparent: alpha, a mask and no-data.
#pragma once

#include "ops/operation.h"
#include "ops/value.h"

// Writes the indices of the frame's red, green and blue, or of its grey, and returns their number.
// Three or more bands that are not RGB make no picture, so for those it fails and returns 0.
size_t find_colours(const Frame *frame, uint16_t indices[3], Report *report);

// Leaves only the colour channels, and alpha if the frame has alpha or a mask. With
// `clears_nodata`, a pixel whose colours are all no-data becomes clear too. Fails where
// find_colours does.
void keep_picture(Executor *exec, Frame *frame, bool clears_nodata);

// The frame's last channel is alpha. `background` is NULL for white.
void flatten_frame(Executor *exec, Frame *frame, const Value *background);

void drop_mask(Executor *exec, Frame *frame);
// Appends the mask of `masked`, which has the frame's size.
void copy_mask(Executor *exec, Frame *frame, const Image *masked);
