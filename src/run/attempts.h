// An item worked on by itself, and tried again where another way may succeed.
#pragma once

#include "run/item.h"

// Leaves an open item ready to be closed.
void work_alone(Item *item, Workspace *workspace);
