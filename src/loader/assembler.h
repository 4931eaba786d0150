// The assembler takes results from the queue in their order, and makes batches of them.
#pragma once

#include "loader/pipeline.h"

// Goes from the pipeline's start, epoch after epoch, until it is halted or has passed on a failure.
void assemble(Pipeline *pipeline);
