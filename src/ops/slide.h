// What steps know of an input as a slide: its full size, its pixel size, and where its tissue is.
#pragma once

#include "ops/operation.h"
#include "ops/tissue.h"

// An input's label mask shares this with it, so that both are cut alike.
struct Slide {
    Shape full; // This is the upright full picture, whichever level is read.
    ScanCorner scan_corner;
    double microns[2]; // These are the width and height of its pixels, if a step needs them.
    // Under --mpp and --level N, corners are still given and named in the full picture's pixels.
    bool counts_in_full_pixels;
    TissueMap tissue;
};

// Returns the frame as it will be once it has its due size. Its pixels are not to be used.
Frame frame_at_due_size(const Frame *frame);

// Sets how many of the frame's pixels, across and down, make one of this many microns. Both are
// exactly 1 if they would be within the tolerance of that, or if `mpp` is 0.
void pixels_in_one_of(double mpp, const Frame *frame, double factors[2]);

// Warns if pixels of this many microns are finer than the frame's.
void warn_if_enlarged(double mpp, const Frame *frame, Report *report);

// Returns what a step that gives pixels of this many microns needs of a slide's levels.
LevelNeed level_need_for_mpp(double mpp, const Slide *slide);
