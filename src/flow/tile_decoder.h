// The stored tiles of an input, decoded on the GPU some hundreds in a launch.
#pragma once

#include "flow/read_ahead.h"
#include "flow/slots.h"

typedef struct {
    Executor *exec;
    Shape tile;
    Slots slots;
    size_t heap_bytes;
    size_t declines_in_a_row;
    ReadAhead ahead; // If this has an executor, it does all the work in place of the slots.

    // These describe the strip in hand.
    StripReader *reader;
    Image strip;
    size_t top, first_tile, staged_tiles;
    _Atomic bool is_declined;
} TileDecoder;

// Takes memory from the executor's arenas if the GPU can decode such strips. Close the decoder also
// after a failure. For a GPU, `staged` is where the host decodes a strip.
void tile_decoder_open(TileDecoder *decoder, Executor *exec, StripPlan plan, const Regions *regions,
                       const Image *staged);

// A strip takes three calls, so that the GPU can do other work during the first, and the host
// during the second. A result of false leaves the strip to the CPU, which also says what is wrong
// with it.
bool tile_decoder_stage(TileDecoder *decoder, StripReader *reader, size_t top, const Image *strip);
void tile_decoder_begin(TileDecoder *decoder);
bool tile_decoder_end(TileDecoder *decoder);

void tile_decoder_close(TileDecoder *decoder);
