// Steps one after another. Each result of a step goes down the rest.
#pragma once

#include "commands/command.h"

typedef struct {
    const Step *steps;
    size_t count;
    void **states; // of one input, for each step
} Chain;

static inline Chain chain_part(Chain chain, size_t first, size_t end) {
    return (Chain){chain.steps + first, end - first, chain.states + first};
}

// The steps at its start that take each strip by itself.
size_t chain_strip_steps(Chain chain);
// Whether the step after those gathers strips.
bool chain_gathers(Chain chain);

// Fills `states`, which start as NULL. Close it also after a failure.
bool chain_open(Chain chain, InputName name, Shape shape, Report *report);
void chain_close(Chain chain);

// Appends the last step's results, with their metadata, to the task's.
void chain_apply(Chain chain, Task *task);
// For a chain that gives one result. No pixels on failure.
Frame chain_result(Chain chain, Executor *exec, Frame input);
// The same without pixels, for what it will be like.
Frame chain_describe(Chain chain, Frame input, Report *report);

// Gives the results from `first` on what the task says that they keep.
void pass_on_metadata(Task *task, size_t first);

// An upright input, with no pixels yet.
Frame frame_of_input(Shape shape, Metadata metadata);
