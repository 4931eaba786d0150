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

    // The strip in hand.
    StripReader *reader;
    Image strip;
    size_t top, first_tile, staged_tiles;
    _Atomic bool is_declined;
} TileDecoder;

// Takes its memory from the executor's arenas, if it has any use. Close it also after a failure.
void tile_decoder_open(TileDecoder *decoder, Executor *exec, Shape image, StripPlan plan,
                       size_t strip_rows);

// A strip takes three steps, so that the GPU can do other work during the first and the host during
// the second. False leaves it to the CPU, which also says what is wrong with it.
bool tile_decoder_stage(TileDecoder *decoder, StripReader *reader, size_t top, const Image *strip);
void tile_decoder_begin(TileDecoder *decoder);
bool tile_decoder_end(TileDecoder *decoder);

void tile_decoder_close(TileDecoder *decoder);
