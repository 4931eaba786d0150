// These types lay out many JPEG 2000 tiles for the GPU's decoder.
#pragma once

#include "codec/jpeg2000/code_block.h"
#include "exec/executor.h"

// A zeroed tile has no pixels, and the kernels pass over it.
typedef struct {
    uint32_t left, top; // It lies here in its slide.
    uint32_t first_block, block_count;
    uint16_t width, height, visible_width, visible_height;
    uint8_t levels, bits;
    bool is_reversible, has_colour_transform, is_ycbcr;
    uint8_t across_log[MAX_CHANNELS], down_log[MAX_CHANNELS];
} StagedTile;

typedef struct {
    StagedTile *tiles;
    CodeBlock *blocks;
    uint32_t *order; // This lists the code-blocks from the most work to the least.
    uint8_t *codes;
} TileTables;

typedef struct {
    size_t tiles, blocks, code_bytes, mask_words;
} TileCounts;

typedef struct {
    Shape cell; // Each tile has these channels, and at most this size.
    TileCounts used;
    unsigned max_levels;
    TileTables staged, uploaded;
    uint64_t *masks;
    // The pixels of this many tiles are made at a time. Each of their components has a plane of the
    // cell's size in the first two buffers, and one of half its height in the third.
    size_t group_size;
    void *subbands, *even_levels, *odd_levels;
} GpuTiles;

// Uploads the tiles, and decodes all their code-blocks into masks. The staged tables must stay as
// they are until the work is done.
void gpu_jpeg2000_decode_blocks(Executor *exec, const GpuTiles *tiles);

// Then this makes the pixels of some of the tiles. `target` has the cell's channels, and its corner
// is at `left` and `top` in the slide. What lies outside it is dropped.
void gpu_jpeg2000_paint(Executor *exec, const GpuTiles *tiles, size_t first, size_t count,
                        size_t left, size_t top, const Image *target);
