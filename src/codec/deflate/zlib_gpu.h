// These functions handle the zlib header and checksum (RFC 1950) around the GPU's inflater.
#pragma once

#include "codec/deflate/inflate_gpu.h"

bool zlib_header_is_sound(Bytes stream);
// Returns `adler`, updated with the bytes that one call of gpu_inflate produced.
uint32_t adler_after(uint32_t adler, const InflateVerdict *verdict);
// Returns whether the call reached the stream's end without a flaw, and only the right checksum
// follows.
bool zlib_ends_soundly(Bytes staged, const InflateVerdict *verdict, uint32_t adler);

// Returns the room that a stream of this size takes in the host's arena.
static inline size_t staged_stream_bytes(size_t size) {
    return round_up(size, sizeof(uint32_t));
}

// Inflates `staged` into `target`. Fails as FAILURE_DECLINED unless the stream is valid and gives
// exactly `size` bytes.
void gpu_inflate_zlib(Executor *exec, Bytes staged, uint8_t *target, size_t size);
