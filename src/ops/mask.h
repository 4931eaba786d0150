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
// clang-format off
#define MASK_OPTIONS(Settings)                                                                     \
    {"mask", OPTION_PATH, offsetof(Settings, mask.path), "IMAGE",                                  \
     .help = "select the pixels where this image is neither black nor clear"},                     \
    {"invert-mask", OPTION_FLAG, offsetof(Settings, mask.inverted),                                \
     .help = "select what the mask does not"},                                                     \
    {"mask-per-channel", OPTION_FLAG, offsetof(Settings, mask.per_channel),                        \
     .help = "let each channel of the mask select that channel of the image"}
// clang-format on

bool mask_prepare(MaskSettings *settings, Invocation *invocation, Report *report);
void mask_release(MaskSettings *settings);

// Brings the frame's rows of the mask to the executor's device. Fails if it does not fit the image.
bool mask_upload(Executor *exec, const MaskSettings *settings, const Frame *frame, Mask *mask);
