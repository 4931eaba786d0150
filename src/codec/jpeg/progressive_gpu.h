// These types lay out the scans of a progressive JPEG file for the GPU's decoder.
#pragma once

#include "codec/jpeg/window.h"
#include "exec/executor.h"

enum {
    JPEG_MAX_MCU_BLOCKS = 6,
};

// A scan gives some bits of a band of coefficients. The band is either the DC coefficient, or a
// range of the AC coefficients of one component.
typedef struct {
    uint8_t first, last; // the band, in zigzag order
    uint8_t low_bit;     // the lowest bit that the scan gives
    bool refines;        // An earlier scan gave the higher bits, and this one gives one more.
    bool is_refined;     // A later scan refines some of these AC coefficients.
    // For each coefficient that the scan refines, this is the scan that gave the bit above.
    uint8_t earlier_scans[JPEG_BLOCK];
    // The scan has these blocks of each MCU, and each of them uses this one of the scan's codes.
    uint8_t blocks_per_mcu, blocks_in_mcu[JPEG_MAX_MCU_BLOCKS], code_of_block[JPEG_MAX_MCU_BLOCKS];
    // Luma by itself goes row by row instead, without the blocks that only fill up MCUs. Such a
    // scan has this many blocks in a row, and any other has 0 here.
    uint32_t luma_blocks_across;
    uint32_t block_count, blocks_per_interval;
    uint32_t first_code, code_count, first_interval;
} ProgressiveScan;

typedef struct {
    size_t scans, codes, intervals, bytes;
} ProgressiveCounts;

// The arrays are adjacent in memory, so that one copy uploads them.
typedef struct {
    JpegLayout layout;
    ProgressiveCounts room, used;
    JpegQuantizers *quantizers;
    ProgressiveScan *scans;
    JpegCode *codes;
    // The restart intervals of all scans are unstuffed and joined in `bytes`. Each starts at its
    // entry of this array, in bits, and ends at the next entry.
    uint32_t *interval_starts;
    uint8_t *bytes; // zeros fill up the last word
} ProgressiveJpeg;

static inline ProgressiveJpeg jpeg_reserve_progressive(Executor *exec, JpegLayout layout,
                                                       ProgressiveCounts room) {
    JpegQuantizers *quantizers = (JpegQuantizers *)exec_alloc(
        exec, sizeof *quantizers + room.scans * sizeof(ProgressiveScan) +
                  room.codes * sizeof(JpegCode) + (room.intervals + 1) * sizeof(uint32_t) +
                  round_up(room.bytes, sizeof(uint32_t)));
    ProgressiveScan *scans = (ProgressiveScan *)(quantizers + 1);
    JpegCode *codes = (JpegCode *)(scans + room.scans);
    uint32_t *starts = (uint32_t *)(codes + room.codes);
    ProgressiveJpeg jpeg = {layout, room,  {0, 0, 0, 0}, quantizers,
                            scans,  codes, starts,       (uint8_t *)(starts + room.intervals + 1)};
    return jpeg;
}

// This does for a progressive file what gpu_jpeg_decode does for a sequential one.
void gpu_jpeg_decode_progressive(Executor *exec, const ProgressiveJpeg *staged,
                                 const JpegTarget *target);
