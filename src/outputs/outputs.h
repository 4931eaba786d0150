// The outputs of a run from its start to its end. The calls come in this order.
#pragma once

#include "outputs/run_outputs.h"

// Checks -o. Close the outputs also after a failure.
bool outputs_open(RunOutputs *outputs, const Job *job, Temporaries *temporaries, Report *report);
// Once `inputs` is filled, this leaves out earlier results, and fails if two names would clash.
bool outputs_select_inputs(RunOutputs *outputs, Report *report);
// Picks this shard's inputs, and tries the places that the run will write to.
bool outputs_begin(RunOutputs *outputs, Report *report);
// Opens the tar of the archive that has this index. Returns NULL on failure.
Pack *outputs_open_pack_of(RunOutputs *outputs, size_t archive, Report *report);
// Any thread may call this, once for each input.
void outputs_add(RunOutputs *outputs, const Outcome *outcome);
// Writes what belongs to the whole run, such as its boxes and its gallery.
void outputs_finish(RunOutputs *outputs, Report *report);
void outputs_close(RunOutputs *outputs);
