// The two steps that make a tiled pyramid. The settings of both are a Tiling.
#pragma once

#include "ops/operation.h"

// Halves the input as it arrives, and gives each tile as soon as its last row is there.
extern const Operation cut_tiles_operation;
// Pads a tile where the layout wants that, and adds the JPEG copy that IIIF requires.
extern const Operation finish_tile_operation;
