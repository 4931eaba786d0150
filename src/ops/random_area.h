// Choosing a part of an image by chance.
#pragma once

#include "codec/regions.h"
#include "ops/chance.h"

typedef struct {
    double low, high;
} Interval;

// `size` fits into `shape`.
Area random_area_of_size(Chance *chance, Shape shape, Size size);

// Follows the rule of torchvision's RandomResizedCrop. The part has a share of the image's area
// within `shares`, and a width over height within `aspects`.
Area random_area_of_share(Chance *chance, Shape shape, Interval shares, Interval aspects);

static inline Area area_at(size_t left, size_t top, Size size) {
    return (Area){(int64_t)left, (int64_t)top, (int64_t)(left + size.width),
                  (int64_t)(top + size.height)};
}
