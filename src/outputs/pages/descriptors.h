// The texts that go with tiles. `name` is the pyramid's own, without a folder.
#pragma once

#include <stdio.h>

#include "ops/tiling.h"

// These texts tell a descriptor or a page that ncvtool wrote from anybody else's.
#define DZI_SIGNATURE                                                                              \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"                                                 \
    "<Image xmlns=\"http://schemas.microsoft.com/deepzoom/2008\" Format=\""
#define VIEWER_SIGNATURE "const pyramid = {folder: \"./"
// Returns what follows the folder's name in a page, and tells which layout it shows.
const char *viewer_layout_text(TileLayout layout);

typedef void (*Describer)(FILE *out, const TileGrid *grid, const char *name, const char *extension);

void write_dzi(FILE *out, const TileGrid *grid, const char *name, const char *extension);
void write_iiif_info(FILE *out, const TileGrid *grid, const char *name, const char *extension);
void write_viewer(FILE *out, const TileGrid *grid, const char *name, const char *extension);
