// A file's bytes to an upright image on an executor's device.
#pragma once

#include "ops/command.h"

// Decodes on the host, uploads, and orients.
Image load_image(Executor *exec, Bytes file, const ImageHeader *header, const ReadOptions *options);

// An image that all inputs share, such as a mask. Zero is none.
typedef struct {
    Image image; // in host memory; exec_upload_image brings it to a task's device
    Allocator *allocator;
} SideImage;

// Also lists `path` among the invocation's side files.
bool side_image_load(SideImage *side, const char *path, Invocation *invocation, Report *report);
void side_image_release(SideImage *side);
