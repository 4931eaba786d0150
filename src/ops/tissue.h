// Telling tissue from the glass around it, on a thumbnail of a slide.
#pragma once

#include "codec/codec.h"
#include "rects/placement.h"

typedef struct {
    uint8_t *bits; // Each pixel of the thumbnail has one, in reading order. They are from malloc.
    Size size;
} TissueMap;

// Fails unless an image like this can be judged.
bool check_tissue_can_be_judged(Shape shape, const Metadata *metadata, Report *report);

// The bits are read a word at a time, so a word of zeros follows them.
static inline size_t tissue_map_bytes(Size thumbnail) {
    return thumbnail.width ? divide_up(thumbnail.width * thumbnail.height, 8) + sizeof(uint64_t)
                           : 0;
}

// Returns how much more memory finding the map takes.
size_t tissue_scratch_bytes(Size thumbnail);

// The thumbnail lies in host memory. The caller frees the map's bits.
bool find_tissue(const Image *thumbnail, Roles roles, ThreadPool *threads, TissueMap *map,
                 Report *report);

// Returns the area of the tissue that a placement shows, in the pixels of a slide of this shape.
double tissue_area(const TissueMap *map, Shape slide, const Placement *placement);
