// Deflate (RFC 1951) on the GPU. docs/png-decoder.md explains the method.
#pragma once

#include "exec/executor.h"

enum {
    INFLATE_HISTORY = 32 << 10,
    INFLATE_MAX_INPUT = 255 << 20, // keeps counts of bits below 2^31
    INFLATE_MAX_OUTPUT = 1 << 30,
};

// How far it came: whole blocks, up to the last one, to damage, or to the end of input or room.
typedef struct {
    unsigned long long sum, weighted_sum; // of the bytes, and of each times its place, for Adler-32
    uint32_t end_bit, size;
    uint32_t has_ended, is_unsound; // the second if a match reaches before the first byte
    uint32_t window_count;
} InflateVerdict;

typedef struct {
    Bytes staged; // in the host's arena, with room to round its size up to whole words
    uint32_t first_bit;
    // On the device:
    uint8_t *target;
    size_t capacity;
    uint32_t *cells; // one for each byte of `target`
    size_t history;  // cells before those, which an earlier call has left
} Inflation;

// `verdict` is in the host's arena, and is there once the work is done.
void gpu_inflate(Executor *exec, const Inflation *job, InflateVerdict *verdict);
