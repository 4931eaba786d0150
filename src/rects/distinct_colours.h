// Colours that differ as much as they can, also to colour-blind people.
#pragma once

#include "rects/classes.h"

enum {
    DISTINCT_COLOUR_COUNT = 128,
};

// The first few differ most, so a set with few classes gets the best.
void choose_distinct_colours(Rgb colours[DISTINCT_COLOUR_COUNT]);
