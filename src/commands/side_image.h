// An image that all inputs share, such as a mask.
#pragma once

#include "commands/command.h"

// Zero is none.
typedef struct {
    Image image; // in host memory; exec_upload_image brings it to a task's device
    Allocator *allocator;
} SideImage;

// Also lists `path` among the invocation's side files.
bool side_image_load(SideImage *side, const char *path, Invocation *invocation, Report *report);
void side_image_release(SideImage *side);
