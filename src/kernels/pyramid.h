#pragma once

#include "kernels/channel_roles.h"
#include "kernels/srgb.h"
#include "kernels/table.h"

typedef enum {
    FILTER_BOX,
    FILTER_AREA,
    FILTER_NEAREST,
    FILTER_MIN,
    FILTER_MAX,
    FILTER_MODE,
} Filter;

// How a level is made from the one before. The flags apply to FILTER_BOX and FILTER_AREA only.
typedef struct {
    Filter filter;
    bool srgb, alpha_weighted;
} Reduction;

// A Resampling mixes bilinear samples of two levels. If `upper_share` is 1, `lower` is not read.
typedef struct {
    Image upper, lower, target;
    double upper_share;
    // The options below are alternatives to plain sampling. Either `takes_nearest` takes the
    // nearest pixel of `upper`, or the other two ask for a weighted mean.
    bool takes_nearest;
    bool alpha_weighted; // only for an image with alpha
    Curve curve;         // in host memory; NULL if samples are linear
} Resampling;

typedef struct {
    // Fills levels[1] to levels[count - 1]. Each has the halved shape of the one before. They may
    // have any number of channels.
    void (*reduce)(Executor *exec, const Image *levels, size_t count, Reduction reduction,
                   const ChannelRoles *roles);
    void (*resample)(Executor *exec, const Resampling *job);
} PyramidKernels;

DECLARE_KERNELS(PyramidKernels, pyramid);

SHARED_INLINE bool filter_averages(Filter filter) {
    return filter == FILTER_BOX || filter == FILTER_AREA;
}

SHARED_INLINE bool is_plain_resampling(const Resampling *job) {
    return !job->takes_nearest && !job->alpha_weighted && !job->curve;
}

SHARED_INLINE bool can_halve(Shape shape, Filter filter) {
    return filter == FILTER_AREA ? shape.width > 1 || shape.height > 1
                                 : shape.width > 1 && shape.height > 1;
}

SHARED_INLINE Shape halved(Shape shape) {
    return resized(shape, max_size(shape.width / 2, 1), max_size(shape.height / 2, 1));
}

SHARED_INLINE Shape halved_up(Shape shape) {
    return resized(shape, divide_up(shape.width, 2), divide_up(shape.height, 2));
}
