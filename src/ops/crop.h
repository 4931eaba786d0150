// Cutting a rectangle, a grid of tiles, a random part or each box out of a frame.
#pragma once

#include "ops/crop_settings.h"

extern const Operation crop_operation;
