// The functions of OpenSlide, which is loaded only by a run that needs it.
#pragma once

#include <openslide/openslide.h>

#include "base/shared_library.h"
#include "codec/codec.h"

#define FOR_EACH_OPENSLIDE_FUNCTION(X, L)                                                          \
    X(L, openslide_close)                                                                          \
    X(L, openslide_get_associated_image_names)                                                     \
    X(L, openslide_get_error)                                                                      \
    X(L, openslide_get_level_count)                                                                \
    X(L, openslide_get_level_dimensions)                                                           \
    X(L, openslide_get_level_downsample)                                                           \
    X(L, openslide_get_property_value)                                                             \
    X(L, openslide_get_version)                                                                    \
    X(L, openslide_open)                                                                           \
    X(L, openslide_read_region)

typedef struct {
    FOR_EACH_OPENSLIDE_FUNCTION(DECLARE_LIBRARY_FUNCTION, unused)
} OpenSlide;

// Any thread may read from an open slide. After an error, all its reads fail.
typedef struct {
    const OpenSlide *library;
    openslide_t *handle;
} SlideHandle;

// Opens the source's file by its path. The handle may be closed also after a failure.
bool slide_handle_open(SlideHandle *slide, const Source *source, Report *report);
void slide_handle_close(SlideHandle *slide);
