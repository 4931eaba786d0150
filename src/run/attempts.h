// One item by itself on either device, and what follows when the GPU does not settle an item.
#pragma once

#include "run/item.h"

// After the GPU's attempt. True if the item is to be tried again, on whichever device is then
// chosen.
bool should_try_again(Item *item);

// Each leaves the item settled. The first falls back on the second where the job allows.
void work_alone_on_gpu(Item *item, Workspace *workspace);
void work_on_cpu(Item *item, Workspace *workspace);
