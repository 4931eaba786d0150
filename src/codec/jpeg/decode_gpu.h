// These types lay out the single scan of a sequential JPEG file for the GPU's decoder.
#pragma once

#include "codec/jpeg/window.h"
#include "exec/executor.h"

enum {
    JPEG_BLOCK_COUNT_BITS = 24,
    JPEG_MAX_DC_BITS = 11,
    JPEG_SUBSEQUENCE_BYTES = 128,
};

// The coded bytes are unstuffed and cut into subsequences. Each restart interval begins a new
// subsequence.
typedef struct {
    uint32_t interval;
    uint32_t bits_left; // from the subsequence's start to its interval's end
    // In a flat area, this is the distance back to the earliest subsequence that is likely to start
    // in the same state as this one.
    uint32_t twin_distance;
} JpegSubsequence;

// This is the starting state of a scan that covers only some of a file's rows of MCUs. It is all
// zeros for a whole scan.
typedef struct {
    unsigned mcus_passed; // the MCUs of the first interval that precede the scan
    unsigned bit;         // the bits of the first byte that precede the scan
    int16_t last_dc[JPEG_COMPONENTS];
} JpegOpening;

// The tables, the subsequences and the bytes are adjacent in memory, so that one copy uploads them.
typedef struct {
    JpegLayout layout;
    JpegTables *tables;
    JpegSubsequence *subsequences;
    uint8_t *bytes; // one more word follows the last subsequence
    size_t subsequence_count, subsequence_capacity;
    // The bytes of a flat area repeat after this many subsequences.
    unsigned flat_period;
    bool shares_codes; // There are several components, and all have the same codes.
    JpegOpening opening;
} JpegScan;

static inline JpegScan jpeg_reserve_scan(Executor *exec, JpegLayout layout, size_t capacity) {
    JpegTables *tables = (JpegTables *)exec_alloc(
        exec, sizeof *tables + capacity * (sizeof(JpegSubsequence) + JPEG_SUBSEQUENCE_BYTES));
    JpegSubsequence *subsequences = (JpegSubsequence *)(tables + 1);
    JpegScan scan = {
        layout, tables, subsequences, (uint8_t *)(subsequences + capacity), 0, capacity,
        1,      false,  {0, 0, {0}}};
    return scan;
}

// Fills the target, whose rows must be padded to whole vectors, with exactly the pixels that
// libjpeg-turbo gives. `staged` lies in the host's arena, and must stay there until the work is
// done. Fails as FAILURE_DECLINED at any sign of damage, or if the pixels might differ from
// libjpeg-turbo's.
void gpu_jpeg_decode(Executor *exec, const JpegScan *staged, const JpegTarget *target);
