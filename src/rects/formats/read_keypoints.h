// Reads what a data.yaml says about keypoints: kpt_shape, flip_idx and kpt_names.
#pragma once

#include <yaml.h>

#include "rects/classes.h"

// `path` is used only in messages.
bool read_keypoint_layout(ClassNames *names, yaml_document_t *document, const char *path,
                          Report *report);
