#include "loader/staging.h"

#include <stdatomic.h>

#include "gpu/runtime.h"

struct Chunk {
    Staging *staging;
    Chunk *next;
    uint8_t *memory;
    size_t bytes;
    atomic_size_t users; // Being the current chunk counts as one.
};

static const MemorySpace *space_of(const Staging *staging) {
    return staging->gpu == NO_GPU ? &pageable_memory : &device_memory;
}

static void free_chunk(Chunk *chunk) {
    space_of(chunk->staging)->release(chunk->memory, chunk->bytes);
    free(chunk);
}

static Chunk *take_idle(Staging *staging, Chunk **link) {
    Chunk *chunk = *link;
    *link = chunk->next;
    staging->idle_bytes -= chunk->bytes;
    return chunk;
}

static void put_idle(Staging *staging, Chunk *chunk) {
    chunk->next = staging->idle;
    staging->idle = chunk;
    staging->idle_bytes += chunk->bytes;
}

// Idle chunks are freed only when none of them will do, so a steady run frees nothing.
static Chunk *find_chunk(Staging *staging, size_t bytes, Report *report) {
    for (Chunk **link = &staging->idle; *link; link = &(*link)->next)
        if ((*link)->bytes >= bytes)
            return take_idle(staging, link);
    if (staging->gpu != NO_GPU && !gpu_select((size_t)staging->gpu, report))
        return NULL;
    while (staging->idle && staging->idle_bytes + bytes > staging->max_idle_bytes)
        free_chunk(take_idle(staging, &staging->idle));
    Chunk *chunk = array_of_zeros(1, sizeof *chunk, report);
    if (!chunk)
        return NULL;
    // A chunk holds whole results of this size, so that little of it is wasted.
    size_t size = max_size(staging->chunk_bytes / bytes, 1) * bytes;
    *chunk = (Chunk){
        .staging = staging, .memory = space_of(staging)->reserve(size, report), .bytes = size};
    if (chunk->memory)
        return chunk;
    free(chunk);
    return NULL;
}

bool staging_take(Staging *staging, Staged *staged, Report *report) {
    size_t bytes = staged_bytes(staged->shape);
    pthread_mutex_lock(&staging->lock);
    Chunk *chunk = staging->current;
    if (!chunk || staging->used_bytes + bytes > chunk->bytes) {
        if (chunk && --chunk->users == 0)
            put_idle(staging, chunk);
        if ((chunk = staging->current = find_chunk(staging, bytes, report)))
            chunk->users = 1;
        staging->used_bytes = 0;
    }
    if (chunk) {
        chunk->users++;
        staged->chunk = chunk;
        staged->data = chunk->memory + staging->used_bytes;
        staging->used_bytes += bytes;
    }
    pthread_mutex_unlock(&staging->lock);
    return chunk != NULL;
}

void staged_retain(const Staged *staged) {
    if (staged->chunk)
        staged->chunk->users++;
}

void staged_release(const Staged *staged) {
    if (!staged->chunk || --staged->chunk->users)
        return;
    Staging *staging = staged->chunk->staging;
    pthread_mutex_lock(&staging->lock);
    put_idle(staging, staged->chunk);
    pthread_mutex_unlock(&staging->lock);
}

void staging_close(Staging *staging) {
    if (staging->current)
        free_chunk(staging->current);
    while (staging->idle)
        free_chunk(take_idle(staging, &staging->idle));
}
