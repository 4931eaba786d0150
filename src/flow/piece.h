// A piece is the unit of work: one image on its way from a source, through a chain, to a sink.
//
// It is counted, which sizes its arenas, then started and finished. Between those two a GPU may be
// working on it, and they may happen on different threads.
#pragma once

#include "flow/chain.h"
#include "flow/sink.h"
#include "flow/stage.h"
#include "ops/value.h"

// What all pieces of a run share.
typedef struct {
    const Step *steps; // without a last one that cuts tiles
    size_t step_count;
    Size made_size;      // if the first step makes its input
    const Codec *format; // NULL if each result's type decides
    bool keeps_format;   // before that, the input's is tried
    size_t strip_rows;   // 0 suits each image
    WriteOptions write;
    const Value *background; // NULL unless it was given
    Backend cpu_backend;
    ThreadPool *threads;
    bool verifies;
    bool times_stages; // wait for the GPU after each stage, so that each gets its own time
} Flow;

// What counting found.
typedef struct {
    bool on_gpu;
    bool must_be_alone; // it waits for the GPU, which a piece of a batch cannot
    size_t host_arena, device_arena;
    size_t host_heap; // the file's bytes, the heap, and what --verify takes
} Needs;

// Where a piece works. Without `device`, that is the CPU.
typedef struct {
    Allocator *host, *device;
    GpuStream *stream;
    CommandList *commands; // for a piece of a batch
} Arenas;

// Zero but for the first four members is a piece that has not been opened.
typedef struct {
    const Flow *flow;
    Report *report;
    StageClock *clock;
    Source source; // with no codec if the operation makes its input

    void *states[MAX_STEPS];
    Chain chain;
    // Where it is one part of a piece that is read in strips: its pixels, and its first result's
    // index.
    const Frame *part;
    size_t first_result;
    size_t max_results; // See Task.
    Executor cpu, exec;
    Task task;
    const Codec *format;
    bool is_encoded;
    bool keeps_jpeg_on_host; // the GPU has declined to encode it
    size_t verifier_bytes;
    ARRAY_OF(Image) on_host; // the results, if the CPU needs them
    ARRAY_OF(EncodedFile) files;
} Piece;

bool piece_open(Piece *piece, InputName name);
// The upright input, without its pixels.
Frame piece_input(const Piece *piece);

// Touches no pixels, and leaves the shapes of the results in the task.
Needs piece_count(Piece *piece, bool on_gpu);

// What its boxes and the list of its results take from the heap.
size_t piece_listing_bytes(const Piece *piece);

// Decodes and applies the chain. A GPU is also asked to encode, or to send the results down.
void piece_start(Piece *piece, Arenas arenas);
// Once the GPU has done that: verifies, encodes what is left, and puts the files into `sink`.
void piece_finish(Piece *piece, Sink *sink);

// After FAILURE_DECLINED: has the CPU do what the GPU's codecs did, the decoder's part first. False
// if they did nothing.
bool piece_spare_gpu_codec(Piece *piece);

void piece_close(Piece *piece);
