// Choosing the file format of an input's results.
#pragma once

#include "flow/flow.h"

// `input_format` may be NULL. Fails if the format cannot hold one of the task's results.
const Codec *choose_format(const Flow *flow, const Codec *input_format, const Task *task,
                           Report *report);
