// One input to a pyramid of tiles.
#pragma once

#include "run/item.h"

// In place of planning, starting and finishing the item. False if there was no room.
bool item_cut_into_tiles(Item *item, Workspace *workspace, bool on_gpu);
