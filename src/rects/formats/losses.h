// Tells the user what a conversion could not keep.
#pragma once

#include "rects/formats/write_yolo.h"

// Logs what the finished set has, and its format cannot hold.
void tell_of_losses(const BoxSet *set, Report *report);
// Logs only the kinds of shape that it cannot hold. `rows` matters only for YOLO.
void tell_of_lost_shapes(const BoxSet *set, RowKind rows, Report *report);
