// Which of the gathered inputs a run works on.
#pragma once

#include "outputs/names/naming.h"

// Leaves out, with a warning, what an earlier run of the same command wrote. Fails if two of the
// rest would share an output. All shards take part, so each shard decides alike.
// Files that the user named and that are left out move to `spared`.
bool select_inputs(const Job *job, const Naming *naming, InputList *list, InputList *spared,
                   Report *report);

bool is_in_shard(const Job *job, const Input *input);
