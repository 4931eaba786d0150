// Converting a source's colours to sRGB as it is decoded. This always happens on the host, so that
// both devices get the same bytes.
#pragma once

#include "codec/codec.h"
#include "codec/lcms.h"

// Decides whether the options ask for the grey or RGB of this open source to be converted. If they
// do, the source loses its profile.
bool colour_plan(Source *source, Report *report);
// A codec's `open` calls this for a CMYK image, whose `profile` may be empty.
bool colour_plan_cmyk(Source *source, ColourProfile profile, TransformInput inks, Report *report);
// Returns the heap memory that converting takes. The source's own `heap_bytes` include it.
size_t colour_heap_bytes(const Source *source);

// Makes the source's transform, unless it needs none or has it. One thread calls this before any
// calls cmyk_to_srgb.
bool colour_prepare(const Source *source, Report *report);
// Frees what colour_prepare has made.
void colour_release(Source *source);

// Converts packed inks to packed RGB. Returns false, and writes nothing, if there is no usable
// profile. `conversion` is the source's, and may be NULL.
bool cmyk_to_srgb(const ColourConversion *conversion, const void *inks, void *rgb, size_t count);

// Converts decoded grey or RGB pixels in place, on all threads, if the source has planned that.
void colour_convert(Executor *host, const Source *source, const Image *image);
// Does the same for a strip. Unless `is_wanted` is NULL, only the cells that it flags are touched.
void colour_convert_strip(Executor *host, const Source *source, StripPlan plan,
                          const bool *is_wanted, const Image *strip);
