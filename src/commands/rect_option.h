// The value of --rect.
#pragma once

#include "base/report.h"
#include "kernels/drawrects.h"

// X,Y,W,H. It may reach outside any image. Fails as wrong usage.
bool parse_rect(const char *text, Area *area, Report *report);

// Of an area that lies in the image.
static inline Image window_of_area(const Image *image, Area area) {
    return image_window(image, (size_t)area.left, (size_t)area.top,
                        (size_t)(area.right - area.left), (size_t)(area.bottom - area.top));
}
