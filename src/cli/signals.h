// What signals do to the process.
#pragma once

#include "run/context.h"

// Call this before any other thread starts. From then on, a fatal signal removes the context's
// temporary files first.
bool watch_signals(Context *context, Report *report);

// Ends the process as SIGPIPE would have, if the report says that the reader of a pipe has gone.
void die_if_pipe_closed(Context *context, const Report *report);
