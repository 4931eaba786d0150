// The memory in which results wait for their batch, on the device that made them. It is cut from
// chunks, since results leave in about the order in which they came.
#pragma once

#include <pthread.h>

#include "alloc/allocator.h"

enum {
    NO_GPU = -1,
};

typedef struct Chunk Chunk;

// The caller sets the members up to `lock`, and the rest start as zero.
typedef struct {
    int gpu;
    size_t chunk_bytes, max_idle_bytes;
    pthread_mutex_t lock;
    Chunk *current, *idle;
    size_t used_bytes, idle_bytes; // These count the current chunk, and all idle ones.
} Staging;

// Packed pixels. They have no memory while `chunk` is NULL.
typedef struct {
    Shape shape;
    uint8_t *data;
    Chunk *chunk;
} Staged;

static inline size_t staged_bytes(Shape shape) {
    return round_up(packed_bytes(shape), MAX_ALIGNMENT);
}

// Finds memory for the shape that `staged` has. Any thread may call these three.
bool staging_take(Staging *staging, Staged *staged, Report *report);
void staged_retain(const Staged *staged);
void staged_release(const Staged *staged);

// Everything has to be released by now.
void staging_close(Staging *staging);
