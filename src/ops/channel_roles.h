// Translates what a frame says about its channels for the blending kernels.
#pragma once

#include "kernels/channel_roles.h"
#include "ops/validity.h"

static inline ChannelRoles channel_roles(NoData nodata, Roles roles, Shape shape) {
    size_t before_alpha = roles.alpha ? roles.alpha : band_count(shape, roles);
    return (ChannelRoles){.colours = roles.colours != COLOURS_GREY && before_alpha >= 3 ? 3 : 1,
                          .alpha = roles.alpha,
                          .skipped = samples_to_skip(nodata, roles, shape)};
}
