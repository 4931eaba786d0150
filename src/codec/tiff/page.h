// A page of a TIFF file is a list of layers: its picture or its channels, and then any mask.
#pragma once

#include "codec/tiff/layer.h"

typedef struct {
    TiffLayer first;
    TiffLayer *others;
    size_t layer_count;
    size_t kept_bytes; // The source's memory holds this much for the page.
} TiffPage;

static inline const TiffLayer *tiff_layer(const TiffPage *page, size_t index) {
    return index ? &page->others[index - 1] : &page->first;
}

bool tiff_open(Source *source, Report *report);
