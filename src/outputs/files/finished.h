// Tells --skip-existing whether a file is the one that the run would write.
#pragma once

#include "codec/codec.h"

typedef struct {
    const Codec *format;
    Shape shape;
    bool has_palette;
    size_t page, tile; // These are for a level of a tiled TIFF.
} PlannedImage;

// It goes by the file's headers alone.
bool is_finished_image(const char *path, PlannedImage planned);
