// An input's upright rows from top to bottom, on an executor's device and through the first steps
// of its chain. Only the regions that are wanted are decoded. An input that cannot be read in
// strips is held whole.
#pragma once

#include "flow/chain.h"
#include "flow/tile_decoder.h"

typedef struct {
    // The caller sets these. All others start as zero.
    Executor *exec;
    const Source *source;
    Frame input;
    Chain chain; // These steps give one result. If the source streams, they take each strip alone.
    const Regions *regions;
    size_t rows; // Each strip but the last has about this many. 0 chooses what suits the image.
    // With this, the strips are square blocks of `rows`, which is a multiple of the sides of the
    // source's cells. There are then no steps, and the whole image is wanted.
    bool are_blocks;

    Area covered;      // The strips cover this part of the image.
    size_t file_bytes; // One strip reads at most this much of the file.
    size_t heap_bytes; // All this takes so many bytes outside the arenas.

    StripPlan plan;
    StripReader *reader;
    bool reader_is_on_gpu;
    TileDecoder decoder;
    bool *is_wanted; // If only some cells are decoded, this has a flag for each of a strip's.
    Image whole;     // This is the result of the steps, for an input that is held whole.
    Image staged;    // The host decodes here for a GPU.
    Image raw;       // A strip lies here if it has steps to go through, or is cut afterwards.

    // These describe the strip in hand.
    size_t top;
    Image decoded, target;
    bool is_passed_over, gpu_decodes;
} Strips;

// Sets `rows` to the true height of a strip. Close the strips also after a failure.
void strips_open(Strips *strips);
void strips_close(Strips *strips);

// While counting, this stands in for reading, and takes the scratch memory that any strip would.
void strips_count(Strips *strips);

// These three calls read the strip that starts at row `top`, and for a block at column `left`.
// `target` receives the part of it inside the regions' bounds, which may be empty. The first call
// is the host's alone, and does not touch the target. The second only enqueues work for a GPU.
void strips_stage(Strips *strips, size_t left, size_t top, const Image *target);
void strips_begin(Strips *strips);
void strips_end(Strips *strips);
