// Points in a scan from which its MCUs can be decoded, so that threads can share one image.
#pragma once

#include "codec/jpeg/scan.h"
#include "exec/executor.h"

typedef struct {
    Bytes rest;   // from the byte in which the MCU's first code starts
    unsigned bit; // of that byte, from the top
    uint16_t last_dc[JPEG_COMPONENTS];
    size_t mcu;
} JpegCheckpoint;

enum {
    JPEG_MAX_CHECKPOINTS = 2048,
};

// A window that moves down the scan. The first point is set by the caller.
typedef struct {
    JpegLayout layout;
    const JpegTables *tables;
    JpegCheckpoint points[JPEG_MAX_CHECKPOINTS];
    size_t count;
    bool is_at_end; // or at damage
} JpegCheckpoints;

// Moves the window so that its first point is the last one up to `first_mcu`, and fills it as far
// as `end_mcu` if there is room.
void jpeg_find_checkpoints(JpegCheckpoints *known, Executor *host, size_t first_mcu,
                           size_t end_mcu);

// Moves `point` on to a later MCU. False at damage.
bool jpeg_advance_checkpoint(const JpegCheckpoints *known, JpegCheckpoint *point, size_t mcu);
// The point of an MCU that is in the window, or beyond it. False for an earlier one, and at damage.
bool jpeg_checkpoint_at(const JpegCheckpoints *known, size_t mcu, JpegCheckpoint *point);
