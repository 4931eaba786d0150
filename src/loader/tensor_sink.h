// The sink of a pipeline. It gives each result a place in the queue, and has its pixels staged by
// the same launches that make them.
#pragma once

#include "outputs/sinks/input_sink.h"

extern const SinkKind tensor_sink;

// This is the pipeline's observer. It logs the input's warnings, and leaves its failure in the
// queue.
void note_outcome(void *pipeline, const Outcome *outcome);
