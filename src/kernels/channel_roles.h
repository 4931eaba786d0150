// What a blending kernel needs to know about the channels of its image.
#pragma once

#include "kernels/skipped.h"

typedef struct {
    size_t colours; // So many channels, from the first on, are colour. Only they have a curve.
    size_t alpha;   // This is the index of the alpha band, or 0 if there is none.
    SkippedSample skipped;
} ChannelRoles;

SHARED_INLINE bool may_skip_samples(const ChannelRoles *roles) {
    return roles->skipped.has_value || roles->skipped.mask;
}

// Returns the number of channels that are not the mask.
SHARED_INLINE size_t bands_of(const ChannelRoles *roles, size_t channels) {
    return channels - (roles->skipped.mask != 0);
}

// Returns whether alpha is where pictures have it, as the last of two or four channels.
SHARED_INLINE bool has_usual_alpha(const ChannelRoles *roles, size_t channels) {
    return (channels == 2 || channels == 4) && roles->alpha == channels - 1;
}
