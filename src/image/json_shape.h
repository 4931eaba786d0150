#pragma once

#include "base/json.h"
#include "image/image.h"

// Adds width, height, channels and type.
void json_shape(yajl_gen json, Shape shape);
