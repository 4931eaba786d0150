// Choosing the file format of an input's results, and fitting them to it.
#pragma once

#include "flow/flow.h"

// Whether the results of this palette image would keep their palette.
bool format_holds_palette(const Flow *flow, const Source *source);

// `input_format` may be NULL.
const Codec *choose_format(const Flow *flow, const Codec *input_format, const Task *task);

// Turns no-data into a mask or a mask into alpha, and flattens alpha, where the format needs that.
// Fails if the format cannot hold the frame even then, or if the frame's metadata holds a refusal.
void fit_to_format(Executor *exec, const Flow *flow, const Codec *format,
                   const WriteOptions *options, Frame *frame);
