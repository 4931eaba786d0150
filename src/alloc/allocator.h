// Three allocators with one last-in, first-out interface and the same size accounting, so that
// what the counting one measures is exactly what the stack one needs.
#pragma once

#include "base/array.h"
#include "base/report.h"
#include "image/image.h"

// Where memory comes from. A back end hands these primitives in.
typedef struct {
    MemoryKind kind;
    void *(*reserve)(size_t bytes, Report *report); // aligned to MAX_ALIGNMENT; NULL on failure
    void (*release)(void *memory, size_t bytes);
} MemorySpace;

extern const MemorySpace pageable_memory;

typedef enum {
    ALLOCATOR_STACK,    // buffers are cut from one arena
    ALLOCATOR_NATIVE,   // one system allocation a buffer
    ALLOCATOR_COUNTING, // addresses with nothing behind them
} AllocatorKind;

enum {
    MAX_ALIGNMENT = 256,
    INLINE_BUFFERS = 256,
#ifdef __SANITIZE_ADDRESS__
    BUFFER_GAP = 32, // poisoned bytes, at least, after each buffer
#else
    BUFFER_GAP = 0,
#endif
};

typedef struct {
    void *address;
    size_t bytes;
} Buffer;

typedef struct {
    AllocatorKind kind;
    const MemorySpace *space;
    size_t alignment;
    size_t current, peak; // in bytes, padding included
    uint8_t *arena;
    size_t capacity;
    bool owns_arena;
    size_t depth; // live buffers
    Buffer first[INLINE_BUFFERS];
    ARRAY_OF(Buffer) further; // freed once none of them is live
} Allocator;

// `alignment` is a power of two up to MAX_ALIGNMENT. Only a stack allocator uses `capacity`.
bool allocator_open(Allocator *allocator, AllocatorKind kind, const MemorySpace *space,
                    size_t capacity, size_t alignment, Report *report);
// A stack allocator over memory of `space` that the caller owns, aligned to `alignment`.
bool allocator_open_over(Allocator *allocator, const MemorySpace *space, void *arena,
                         size_t capacity, size_t alignment, Report *report);
// Frees everything, and fails if that included live buffers.
bool allocator_close(Allocator *allocator, Report *report);

// NULL on failure, which leaves the allocator as it was.
void *allocator_push(Allocator *allocator, size_t bytes, Report *report);
// Fails unless `address` is the newest live buffer.
bool allocator_pop(Allocator *allocator, void *address, Report *report);
// Pops until `depth` buffers are left.
void allocator_unwind(Allocator *allocator, size_t depth);
