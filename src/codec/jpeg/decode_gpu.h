// The one scan of a sequential JPEG file, laid out for the GPU's decoder.
#pragma once

#include "codec/jpeg/scan.h"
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
    // In a flat area: how far back the earliest subsequence lies that is likely to start as this
    // one does.
    uint32_t twin_distance;
} JpegSubsequence;

// How a scan begins that is some rows of MCUs out of a file's. All is zero for a whole one.
typedef struct {
    unsigned mcus_passed; // of its first interval
    unsigned bit;         // of its first byte
    int16_t last_dc[JPEG_COMPONENTS];
} JpegOpening;

// The three parts lie in a row, so that one copy uploads them.
typedef struct {
    JpegLayout layout;
    JpegTables *tables;
    JpegSubsequence *subsequences;
    uint8_t *bytes; // they go on for one word after the last subsequence
    size_t subsequence_count, subsequence_capacity;
    unsigned flat_period; // the subsequences after which a flat area repeats
    JpegOpening opening;
} JpegScan;

static inline JpegScan jpeg_reserve_scan(Executor *exec, JpegLayout layout, size_t capacity) {
    JpegTables *tables = (JpegTables *)exec_alloc(
        exec, sizeof *tables + capacity * (sizeof(JpegSubsequence) + JPEG_SUBSEQUENCE_BYTES));
    JpegSubsequence *subsequences = (JpegSubsequence *)(tables + 1);
    JpegScan scan = {layout,   tables, subsequences, (uint8_t *)(subsequences + capacity), 0,
                     capacity, 1,      {0, 0, {0}}};
    return scan;
}

// Fills `image`, a fresh one of the arena, with the very pixels of libjpeg-turbo. `staged` is in
// the host's arena, and stays there until the work is done. Fails as FAILURE_DECLINED at any sign
// of damage, and where it cannot be sure of those pixels.
void gpu_jpeg_decode(Executor *exec, const JpegScan *staged, const Image *image);
