// This inflates deflate streams (RFC 1951) on the GPU. docs/png-decoder.md explains the method.
#pragma once

#include "exec/executor.h"

enum {
    INFLATE_HISTORY = 32 << 10,
    INFLATE_MAX_INPUT = 255 << 20, // keeps counts of bits below 2^31
    INFLATE_MAX_OUTPUT = 1 << 30,
};

// The verdict says how far inflating got. It covers whole blocks only, and stops after the last
// block, at damage, or when the input or the room for output runs out.
typedef struct {
    // Adler-32 is computed from the sum of the bytes, and the sum of each byte times its position.
    unsigned long long sum, weighted_sum;
    uint32_t end_bit, size;
    // `is_unsound` is set if a match reaches back before the first byte.
    uint32_t has_ended, is_unsound;
    uint32_t window_count;
} InflateVerdict;

typedef struct {
    // The input lies in the host's arena, with room to round its size up to whole words.
    Bytes staged;
    uint32_t first_bit;
    // `target` and `cells` are in device memory.
    uint8_t *target;
    size_t capacity;
    uint32_t *cells; // one for each byte of `target`
    // An earlier call has left this many cells in front of `cells`.
    size_t history;
} Inflation;

// Queues the work of inflating. `verdict` lies in the host's arena, and is valid once that work is
// done.
void gpu_inflate(Executor *exec, const Inflation *job, InflateVerdict *verdict);
