// The mask that `fill` and `copy` take.
#pragma once

#include "commands/side_image.h"
#include "kernels/fill.h"

typedef struct {
    const char *path; // NULL if there is no mask
    bool inverted, per_channel;
    SideImage file; // reduced to a Mask's flags on loading
} MaskSettings;

// For a command whose `Settings` have a MaskSettings named `mask`.
#define MASK_OPTIONS                                                                               \
    OPTION("mask", PATH, mask.path, .value_name = "IMAGE",                                         \
           .help = "select the pixels where this image is neither black nor clear"),               \
        OPTION("invert-mask", FLAG, mask.inverted, .help = "select what the mask does not"),       \
        OPTION("mask-per-channel", FLAG, mask.per_channel,                                         \
               .help = "let each channel of the mask select that channel of the image")

bool mask_prepare(MaskSettings *settings, Invocation *invocation, Report *report);
void mask_release(MaskSettings *settings);

// Brings the frame's rows of the mask to the executor's device. Fails if it does not fit the image.
bool mask_upload(Executor *exec, const MaskSettings *settings, const Frame *frame, Mask *mask);
