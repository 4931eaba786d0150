// An input's upright rows from top to bottom, on an executor's device and through some steps. One
// that cannot be read in strips is held whole.
#pragma once

#include "flow/piece.h"
#include "flow/tile_decoder.h"

enum {
    // The caller counts so much of a mapped file as resident. `heap_bytes` has what a strip may
    // read beyond that.
    MIN_HELD_FILE_BYTES = 32 << 20,
};

typedef struct {
    // Called after each strip, with the share of the image that is done.
    void (*advance)(void *context, double share);
    void *context;
} StripObserver;

typedef struct {
    Executor *exec;
    Chain chain;
    bool verifies;
    Frame input;
    size_t rows;       // of each strip but the last
    size_t heap_bytes; // what it takes outside the arenas

    StripReader *reader;
    bool reader_is_on_gpu;
    Image whole, staged, raw; // the last is for a strip before its steps
    TileDecoder decoder;
    size_t top;
    Image decoded, target;
    bool gpu_decodes; // the strip in hand
} Strips;

// `chain` is the piece's first steps, which give one result. If its source can stream, they take
// each strip by itself. Close it also after a failure.
void strips_open(Strips *strips, Executor *exec, const Piece *piece, Chain chain);

// While counting, in place of reading: takes the scratch memory that any strip would.
void strips_count(Strips *strips);

// The three steps of filling `target` with the rows from `top` on. The first is the host's alone,
// and does not touch a target on the GPU. The second only enqueues.
void strips_stage(Strips *strips, size_t top, const Image *target);
void strips_begin(Strips *strips);
void strips_end(Strips *strips);

void strips_close(Strips *strips);
