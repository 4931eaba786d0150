// Three allocators with one last-in, first-out interface and the same size accounting, so that
// what the counting one measures is exactly what the stack one needs.
#pragma once

#include "base/array.h"
#include "base/report.h"
#include "image/image.h"

// A MemorySpace says where memory comes from. Each back end supplies its own.
typedef struct {
    MemoryKind kind;
    // Returns memory aligned to MAX_ALIGNMENT, or NULL on failure.
    void *(*reserve)(size_t bytes, Report *report);
    void (*release)(void *memory, size_t bytes);
} MemorySpace;

extern const MemorySpace pageable_memory;

typedef enum {
    ALLOCATOR_STACK,    // buffers are cut from one arena
    ALLOCATOR_NATIVE,   // each buffer is a system allocation
    ALLOCATOR_COUNTING, // only measures; its addresses have no memory
} AllocatorKind;

enum {
    MAX_ALIGNMENT = 256,
    INLINE_BUFFERS = 256,
#ifdef __SANITIZE_ADDRESS__
    // At least this many poisoned bytes follow each buffer.
    BUFFER_GAP = 32,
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
    size_t depth; // the number of live buffers
    Buffer first[INLINE_BUFFERS];
    // This holds the buffers that do not fit in `first`. It is freed once none of them is live.
    ARRAY_OF(Buffer) further;
} Allocator;

// `alignment` is a power of two up to MAX_ALIGNMENT. Only a stack allocator uses `capacity`.
bool allocator_open(Allocator *allocator, AllocatorKind kind, const MemorySpace *space,
                    size_t capacity, size_t alignment, Report *report);
// Opens a stack allocator over memory that the caller owns. The memory must belong to `space` and
// be aligned to `alignment`.
bool allocator_open_over(Allocator *allocator, const MemorySpace *space, void *arena,
                         size_t capacity, size_t alignment, Report *report);
// Frees everything, and fails if any buffer was still live.
bool allocator_close(Allocator *allocator, Report *report);

// Allocates a buffer. On failure it returns NULL and leaves the allocator as it was.
void *allocator_push(Allocator *allocator, size_t bytes, Report *report);
// Fails unless `address` is the newest live buffer.
bool allocator_pop(Allocator *allocator, void *address, Report *report);
// Pops until `depth` buffers are left.
void allocator_unwind(Allocator *allocator, size_t depth);
