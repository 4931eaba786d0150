// The texts that go with tiles. `name` is the pyramid's own, without a folder.
#pragma once

#include <stdio.h>

#include "ops/tiling.h"

typedef void (*Describer)(FILE *out, const TileGrid *grid, const char *name, const char *extension);

void write_dzi(FILE *out, const TileGrid *grid, const char *name, const char *extension);
void write_iiif_info(FILE *out, const TileGrid *grid, const char *name, const char *extension);
void write_viewer(FILE *out, const TileGrid *grid, const char *name, const char *extension);
