// The .json member of a sample, brought into line with a result.
#pragma once

#include "codec/byte_array.h"
#include "ops/operation.h"

// Appends `old` to `text`, with the result's size in its top-level `width` and `height`, if it has
// them. With `has_corner`, it also gets the result's `x` and `y`, and its `class` if it has one.
// Other values that it had for those are kept as `original_x` and so on. All else stays byte for
// byte. Returns false, and appends nothing, if `old` is no JSON object.
bool update_sample_json(ByteArray *text, Bytes old, const Frame *result, bool has_corner,
                        Report *report);
