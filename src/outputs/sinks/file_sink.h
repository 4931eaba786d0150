// The sink that makes a file of each result.
#pragma once

#include "outputs/files/destination.h"
#include "run/run.h"

typedef struct {
    Sink sink;
    Run *run;
    const Input *input;
    const Source *source;
    const Codec *format;
    Outcome *outcome;
    ARRAY_OF(Destination) destinations; // one for each of the outcome's outputs
} FileSink;

// Planning lists the outputs in `outcome`, and marks it skipped under --skip-existing or for an
// alias.
FileSink file_sink_open(Run *run, const Input *input, const Source *source, Outcome *outcome);
void file_sink_close(FileSink *files);
