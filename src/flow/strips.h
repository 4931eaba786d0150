// An input's upright rows from top to bottom, on an executor's device. One that cannot be read in
// strips is held whole.
#pragma once

#include "flow/tile_decoder.h"

typedef struct {
    Executor *exec;
    const Source *source;
    size_t rows;       // of each strip but the last
    size_t heap_bytes; // what it takes outside the arenas

    StripReader *reader;
    Image whole, staged;
    TileDecoder decoder;
    size_t top;
    Image target;
    bool gpu_decodes; // the strip in hand
} Strips;

// `wanted_rows` of 0 suits the width. Close it also after a failure.
void strips_open(Strips *strips, Executor *exec, const Source *source, size_t wanted_rows);

// The three steps of filling `target` with the rows from `top` on. The first is the host's alone,
// and does not touch a target on the GPU. The second only enqueues.
void strips_stage(Strips *strips, size_t top, const Image *target);
void strips_begin(Strips *strips);
void strips_end(Strips *strips);

void strips_close(Strips *strips);
