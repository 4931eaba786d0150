// A zlib stream (RFC 1950) around the GPU's inflater.
#pragma once

#include "codec/deflate/inflate_gpu.h"

bool zlib_header_is_sound(Bytes stream);
// The checksum after the bytes that a call gave, from the one before them.
uint32_t adler_after(uint32_t adler, const InflateVerdict *verdict);
// Whether the call came to the stream's end, and only its checksum follows.
bool zlib_ends_soundly(Bytes staged, const InflateVerdict *verdict, uint32_t adler);

// The room that a stream of this size takes in the host's arena.
static inline size_t staged_stream_bytes(size_t size) {
    return round_up(size, sizeof(uint32_t));
}

// Fills `target`. Fails as FAILURE_DECLINED unless the stream is sound and gives just `size` bytes.
void gpu_inflate_zlib(Executor *exec, Bytes staged, uint8_t *target, size_t size);
