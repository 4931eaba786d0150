// Images that all inputs share, such as a mask.
#pragma once

#include "commands/command.h"
#include "ops/mask.h"

// The command's `Settings` have a MaskSettings named `mask`.
#define MASK_OPTIONS                                                                               \
    OPTION("mask", PATH, mask.path, .value_name = "IMAGE",                                         \
           .help = "select the pixels where this image is neither black nor clear"),               \
        OPTION("invert-mask", FLAG, mask.inverted, .help = "select what the mask does not"),       \
        OPTION("mask-per-channel", FLAG, mask.per_channel,                                         \
               .help = "let each channel of the mask select that channel of the image")

// These two decode into host memory, and declare the file. `memory` starts zeroed, and holds the
// pixels until the caller unwinds it.
Frame load_side_image(const char *path, Allocator *memory, Invocation *invocation, Report *report);
bool load_mask(MaskSettings *mask, Allocator *memory, Invocation *invocation, Report *report);
