// drawrects --viewer: one page that shows the results, worst first.
#pragma once

#include "run/run.h"

typedef struct Gallery Gallery;

// NULL on failure.
Gallery *gallery_open(Run *run, Report *report);
// From any thread, for an input that has not failed.
void gallery_add(Gallery *gallery, size_t index, const Outcome *outcome);
bool gallery_write(Gallery *gallery, Report *report);
void gallery_close(Gallery *gallery);
