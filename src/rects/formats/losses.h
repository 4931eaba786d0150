// Tells the user what a conversion could not keep.
#pragma once

#include "rects/box_set.h"

// Logs what the finished set has, and its format cannot hold.
void tell_of_losses(const BoxSet *set, Report *report);
