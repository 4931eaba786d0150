// This gathers the code-blocks of many JPEG 2000 cells in pinned memory, for the GPU's decoder.
#pragma once

#include <pthread.h>

#include "codec/jpeg2000/cell.h"
#include "codec/jpeg2000/decode_gpu.h"

typedef struct {
    GpuTiles tiles;
    TileCounts room;
    size_t heap_bytes; // Staging takes about this much outside the arenas.
    bool takes_irreversible;
    pthread_mutex_t lock; // It guards the counts in `tiles`.
    struct StagingWorker *workers;
    size_t worker_count;
} Jpeg2000Stage;

typedef enum {
    CELL_STAGED,
    CELL_DECLINED, // It is left to the CPU, which also says what is wrong with it.
    CELL_HAS_NO_ROOM,
} CellStaging;

bool jpeg2000_gpu_takes(Shape cell);
// Returns room for up to `count` cells that are compressed as slides usually are, and for at least
// one that is not compressed at all.
TileCounts jpeg2000_usual_room(Shape cell, size_t count);

// Takes memory from the arenas of a GPU executor. Close the stage also after a failure.
void jpeg2000_stage_open(Jpeg2000Stage *stage, Executor *exec, Shape cell, TileCounts room);
void jpeg2000_stage_close(Jpeg2000Stage *stage);

// Empties the stage, and gives it so many tiles without pixels.
void jpeg2000_stage_begin(Jpeg2000Stage *stage, size_t tile_count);
// Makes a cell with this corner the tile at `index`. The threads of the executor's host may call it
// side by side, each as its own worker.
CellStaging jpeg2000_stage_cell(Jpeg2000Stage *stage, size_t worker, size_t index,
                                const Jpeg2000Cell *cell, size_t left, size_t top);
// Sorts the code-blocks. The tiles are then ready for gpu_jpeg2000_decode_blocks.
void jpeg2000_stage_end(Jpeg2000Stage *stage);
