// A part is one frame on its way down a chain, through the encoder and into a sink. An input that
// is held whole is one part. One that is streamed has a part for each result of its gathering step.
//
// A part is counted, then started, then finished. Between the last two a GPU may be working on it,
// and they may happen on different threads.
#pragma once

#include "flow/chain.h"
#include "flow/flow.h"
#include "flow/needs.h"
#include "flow/stage.h"

typedef struct {
    // The owner sets these. All others start as zero, and keep their memory for the next part.
    const Flow *flow;
    Report *report;
    StageClock *clock; // It may be NULL.
    ThreadPool *threads;
    Chain chain;
    Frame input;
    const Source *source; // A whole input is decoded from this. Otherwise it is NULL.
    Area shown;      // Unless this is empty, the results show no more of the source than this area.
    Image reference; // Without a source, --verify takes the input's pixels from here.
    const Codec *format; // If it is NULL, counting chooses it.
    WriteOptions write;  // These go with the format.
    bool is_in_place;    // The result may replace the input.
    size_t first_result; // The sink knows the part's first result by this index.
    Sink *sink;          // It may be NULL. Only its `copy_out` is called through this.
    size_t max_results;
    bool only_lists;      // Counting need only list the results, since other parts will make them.
    bool encodes_on_host; // The GPU's encoder is not to be tried.

    Executor host, exec;
    Task task;
    bool is_encoded;
    ARRAY_OF(Image) on_host; // These are the results, if the CPU needs them.
    ARRAY_OF(EncodedFile) files;
} Part;

// Touches no pixels, and leaves the shapes of the results in the task.
Needs part_count(Part *part, bool on_gpu);
// Decodes and applies the chain. A GPU is also asked to encode, or to send the results down.
void part_start(Part *part, Arenas arenas);
// Once the GPU has done that, this verifies, encodes what is left, and puts the files into `sink`.
void part_finish(Part *part, Sink *sink);
void part_close(Part *part);
