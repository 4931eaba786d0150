// The parts of a streamed input, run side by side: on every thread of the CPU, or some hundreds in
// a launch on the GPU.
#pragma once

#include "flow/part.h"
#include "flow/slots.h"

// The most that one part takes.
typedef struct {
    Needs usual;
    Needs retried;       // This holds for a part that the GPU's encoder has left to the CPU.
    ThreadPool *threads; // Parts that are too few to fill the threads use them inside.
} PartNeeds;

// Slots, and the parts that are in them.
typedef struct {
    Slots slots;
    Part *parts;
    size_t *numbers; // For each slot, this is the index of its part in `results`.
    size_t count;
} Wave;

typedef struct {
    const Part *whole; // Its task lists all results of the input.
    Chain chain;       // These are the steps after the gathering one.
    Executor *exec;
    Sink *sink;
    bool saves_memory; // Fewer threads take parts if those are large.
    ThreadPool *threads;
    const Result *results, *references;
    Wave usual, retries; // The two share their memory, and take turns.
    size_t heap_bytes;   // All this takes so many bytes outside the arenas.
} Parts;

// `whole` has been counted, and `gathering_step` is an index in its chain.
PartNeeds parts_count(const Part *whole, size_t gathering_step, bool on_gpu);

// The caller sets the first five members. Close the parts also after a failure.
void parts_open(Parts *parts, PartNeeds needs, size_t max_at_once);
void parts_close(Parts *parts);

// Parts take three calls, so that the host can do other work after the first, and the GPU during
// the last. The CPU does everything in the first. The results and their pixels must stay until the
// second has returned, and the references' pixels until the third has.
void parts_begin(Parts *parts, const Results *results, const Results *references);
void parts_wait(Parts *parts);
void parts_deliver(Parts *parts);
