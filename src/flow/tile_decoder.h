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
} TileDecoder;

// Takes its memory from the executor's arenas, if it has any use. Close it also after a failure.
TileDecoder tile_decoder_open(Executor *exec, Shape image, StripPlan plan);
// False leaves the strip to the CPU, which also says what is wrong with it.
bool tile_decoder_read(TileDecoder *decoder, StripReader *reader, size_t top, const Image *strip);
void tile_decoder_close(TileDecoder *decoder);
