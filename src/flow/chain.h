// Steps one after another. Each result of a step goes down the rest.
#pragma once

#include "ops/operation.h"

typedef struct {
    const Step *steps;
    size_t count;
    void **states; // Each step has one, for the input in hand.
} Chain;

static inline Chain chain_range(Chain chain, size_t first, size_t end) {
    return (Chain){
        .steps = chain.steps + first, .count = end - first, .states = chain.states + first};
}

// Returns the index of the step that gathers strips if an input is streamed, or else the count.
size_t chain_gathering_step(Chain chain);
// Whether an input can go from its file to that step in strips, without being held whole.
bool chain_can_stream(Chain chain);

// Fills `states`, which start as NULL. Close the chain also after a failure.
bool chain_open(Chain chain, InputName name, const Slide *slide, Report *report);
void chain_close(Chain chain);

// Appends the last step's results, with their metadata, to the task's.
void chain_apply(Chain chain, Task *task);
// The same without pixels or an executor, to learn what the results will be like.
void chain_describe(Chain chain, Task *task, Report *report);
// Returns the result of a chain that gives one. It has no pixels after a failure.
Frame chain_result(Chain chain, Executor *exec, Frame input);

// Whether any step needs the colours of a palette image, and cannot work on its indices.
bool chain_needs_colours(Chain chain, size_t palette_size);

// Brings the place and the pixel size of the results from `first` on into line with their
// placements.
void follow_placements(Task *task, size_t first);
