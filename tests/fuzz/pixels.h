// What the targets that decode an image in two ways require of the results.
#pragma once

#include "codec/source.h"

void require_same_pixels(const Image *first, const Image *second, const char *promise);

// `plain` is of the plain back end, which leaves JPEG to libjpeg-turbo.
void require_pixels_of_libjpeg(Executor *plain, const Source *source, const Image *ours);
