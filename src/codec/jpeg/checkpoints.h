// A checkpoint is a position in a scan from which decoding can start, so that threads can share one
// image.
#pragma once

#include "codec/jpeg/scan.h"
#include "exec/executor.h"

typedef struct {
    // The remaining bytes begin with the one in which the MCU's first code starts.
    Bytes rest;
    unsigned bit; // the position in that byte, counted from the highest bit
    uint16_t last_dc[JPEG_COMPONENTS];
    size_t mcu;
} JpegCheckpoint;

enum {
    JPEG_MAX_CHECKPOINTS = 2048,
};

// This is a window of checkpoints that moves down the scan. The caller sets the first point.
typedef struct {
    JpegLayout layout;
    const JpegTables *tables;
    JpegCheckpoint points[JPEG_MAX_CHECKPOINTS];
    size_t count;
    bool is_at_end; // no more points can be found, at the scan's end or at damage
} JpegCheckpoints;

// Moves the window so that its first point is the last one at or before `first_mcu`, and fills it
// as far as `end_mcu` if there is room.
void jpeg_find_checkpoints(JpegCheckpoints *known, Executor *host, size_t first_mcu,
                           size_t end_mcu);

// Moves `point` on to a later MCU. Returns false if the codes are damaged.
bool jpeg_advance_checkpoint(const JpegCheckpoints *known, JpegCheckpoint *point, size_t mcu);
// Finds the checkpoint of an MCU that is in the window or beyond it. Returns false for an earlier
// MCU, or if the codes are damaged.
bool jpeg_checkpoint_at(const JpegCheckpoints *known, size_t mcu, JpegCheckpoint *point);
