// Opening, starting, stopping and closing a pipeline, from the caller's thread.
#pragma once

#include "loader/pipeline.h"

// After a failure there is nothing to close.
NcvStatus pipeline_open(Pipeline *pipeline, const PipelineSettings *settings, NcvError *error);
void pipeline_close(Pipeline *pipeline);

// The pipeline has to be stopped.
void pipeline_start(Pipeline *pipeline, NcvPosition position);
// Drops all work in progress, and returns once no lane has any. It may be stopped already.
void pipeline_stop(Pipeline *pipeline);

// In a child process, a pipeline has no threads, and nothing may be done with it.
bool pipeline_is_forked(const Pipeline *pipeline);
