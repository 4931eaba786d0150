// The stored tiles of an input, decoded on the GPU some hundreds in a launch.
#pragma once

#include "codec/codec.h"
#include "flow/slots.h"

typedef struct {
    Executor *exec;
    Shape tile;
    Slots slots;
    size_t heap_bytes;
    size_t declines_in_a_row;

    // These describe the strip in hand.
    StripReader *reader;
    Image strip;
    size_t top, first_tile, staged_tiles;
    _Atomic bool is_declined;
} TileDecoder;

// Takes memory from the executor's arenas if the GPU can decode such strips. Close the decoder also
// after a failure.
void tile_decoder_open(TileDecoder *decoder, Executor *exec, Shape strip, StripPlan plan);

// A strip takes three calls, so that the GPU can do other work during the first, and the host
// during the second. A result of false leaves the strip to the CPU, which also says what is wrong
// with it.
bool tile_decoder_stage(TileDecoder *decoder, StripReader *reader, size_t top, const Image *strip);
void tile_decoder_begin(TileDecoder *decoder);
bool tile_decoder_end(TileDecoder *decoder);

void tile_decoder_close(TileDecoder *decoder);
