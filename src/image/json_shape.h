#pragma once

#include "base/json.h"
#include "image/image.h"

// Adds the width, height, channels and type to the open JSON object.
void json_shape(yajl_gen json, Shape shape);
