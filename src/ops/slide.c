#include "ops/slide.h"

#include <math.h>

Frame frame_at_due_size(const Frame *frame) {
    Frame due = *frame;
    Size size = frame->due_size;
    if (!size.width)
        return due;
    due.whole = resized(frame->whole, size.width, size.height);
    due.due_size = (Size){0};
    placement_scale(&due.placement, (double)size.width / (double)frame->whole.width,
                    (double)size.height / (double)frame->whole.height);
    return due;
}

void pixels_in_one_of(double mpp, const Frame *frame, double factors[2]) {
    const Placement *placement = &frame->placement;
    bool is_close = true;
    for (size_t axis = 0; axis < 2 && mpp; axis++) {
        factors[axis] = mpp * fabs(placement->scale[axis]) /
                        frame->slide->microns[axis ^ (size_t)placement->swaps];
        is_close &= fabs(1 / factors[axis] - 1) <= MPP_TOLERANCE;
    }
    if (is_close)
        factors[0] = factors[1] = 1;
}

// A mask does not repeat its image's warning.
void warn_if_enlarged(double mpp, const Frame *frame, Report *report) {
    Frame due = frame_at_due_size(frame);
    double factors[2] = {1, 1};
    pixels_in_one_of(mpp, &due, factors);
    double enlargement = 1 / fmin(factors[0], factors[1]);
    if (enlargement > 1 + MPP_TOLERANCE && !frame->metadata.stays_categorical)
        add_warning(report,
                    "--mpp %g enlarges pixels of %.4g microns, which adds no detail; "
                    "`ncvtool info --json` lists the levels",
                    mpp, mpp * enlargement);
}

LevelNeed level_need_for_mpp(double mpp, const Slide *slide) {
    double coarsest = mpp * (1 + MPP_TOLERANCE);
    return (LevelNeed){.shares = {slide->microns[0] / coarsest, slide->microns[1] / coarsest}};
}
