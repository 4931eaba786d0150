#include "alloc/allocator.h"

#include "base/pages.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#endif

const MemorySpace pageable_memory = {
    .kind = MEMORY_PAGEABLE, .reserve = pages_reserve, .release = pages_release};

// The counting allocator's addresses lie above any that a process can map, so using one faults at
// once.
#define COUNTING_BASE ((uintptr_t)1 << 60)
#define UNBOUNDED_CAPACITY ((size_t)1 << 60)

static bool is_host_arena(const Allocator *allocator) {
    return allocator->kind == ALLOCATOR_STACK && allocator->space->kind != MEMORY_DEVICE;
}

static void poison(const Allocator *allocator, void *address, size_t bytes) {
    if (is_host_arena(allocator))
        ASAN_POISON_MEMORY_REGION(address, bytes);
}

static void unpoison(const Allocator *allocator, void *address, size_t bytes) {
    if (is_host_arena(allocator))
        ASAN_UNPOISON_MEMORY_REGION(address, bytes);
}

// An empty buffer takes room too, so that every live buffer has its own address.
static size_t footprint(const Allocator *allocator, size_t bytes) {
    return round_up(max_size(bytes, 1) + BUFFER_GAP, allocator->alignment);
}

static bool start(Allocator *allocator, AllocatorKind kind, const MemorySpace *space,
                  size_t alignment, Report *report) {
    allocator->kind = kind;
    allocator->space = space;
    allocator->alignment = alignment;
    allocator->current = allocator->peak = allocator->capacity = allocator->depth = 0;
    allocator->further = (__typeof__(allocator->further)){0};
    allocator->arena = NULL;
    allocator->owns_arena = false;
    if (alignment == 0 || alignment > MAX_ALIGNMENT || (alignment & (alignment - 1)))
        return fail(report, "alignment %zu is not a power of two from 1 to %d", alignment,
                    MAX_ALIGNMENT);
    return true;
}

static void adopt(Allocator *allocator, void *arena, size_t capacity) {
    allocator->arena = arena;
    allocator->capacity = capacity;
    poison(allocator, arena, capacity);
}

bool allocator_open(Allocator *allocator, AllocatorKind kind, const MemorySpace *space,
                    size_t capacity, size_t alignment, Report *report) {
    if (!start(allocator, kind, space, alignment, report))
        return false;
    if (kind != ALLOCATOR_STACK) {
        allocator->capacity = UNBOUNDED_CAPACITY;
        return true;
    }
    void *arena = space->reserve(capacity, report);
    if (!arena)
        return false;
    allocator->owns_arena = true;
    adopt(allocator, arena, capacity);
    return true;
}

bool allocator_open_over(Allocator *allocator, const MemorySpace *space, void *arena,
                         size_t capacity, size_t alignment, Report *report) {
    if (!start(allocator, ALLOCATOR_STACK, space, alignment, report))
        return false;
    if ((uintptr_t)arena % alignment != 0)
        return fail(report, "the arena is not aligned to %zu bytes", alignment);
    adopt(allocator, arena, capacity);
    return true;
}

bool allocator_close(Allocator *allocator, Report *report) {
    size_t leaked_buffers = allocator->depth, leaked_bytes = allocator->current;
    allocator_unwind(allocator, 0);
    if (allocator->arena)
        unpoison(allocator, allocator->arena, allocator->capacity);
    if (allocator->owns_arena)
        allocator->space->release(allocator->arena, allocator->capacity);
    allocator->arena = NULL;
    allocator->owns_arena = false;
    allocator->capacity = 0;
    return leaked_buffers == 0 || fail(report, "leak at teardown: %zu bytes in %zu live buffers",
                                       leaked_bytes, leaked_buffers);
}

static void *next_address(const Allocator *allocator, size_t bytes, Report *report) {
    if (allocator->kind == ALLOCATOR_NATIVE)
        return allocator->space->reserve(bytes, report);
    if (allocator->kind == ALLOCATOR_STACK)
        return allocator->arena + allocator->current;
    return (void *)(COUNTING_BASE + allocator->current); // NOLINT(performance-no-int-to-ptr)
}

static Buffer *buffer_at(Allocator *allocator, size_t depth) {
    return depth < INLINE_BUFFERS ? &allocator->first[depth]
                                  : &allocator->further.items[depth - INLINE_BUFFERS];
}

void *allocator_push(Allocator *allocator, size_t bytes, Report *report) {
    size_t room = allocator->capacity - allocator->current;
    if (bytes > room || footprint(allocator, bytes) > room) {
        fail(report, "allocator capacity exceeded: %zu bytes wanted, %zu of %zu free", bytes, room,
             allocator->capacity);
        return NULL;
    }
    if (allocator->depth >= INLINE_BUFFERS && !ARRAY_RESERVE(allocator->further, 1, report))
        return NULL;
    void *address = next_address(allocator, bytes, report);
    if (!address)
        return NULL;
    unpoison(allocator, address, bytes);
    allocator->further.count += allocator->depth >= INLINE_BUFFERS;
    *buffer_at(allocator, allocator->depth++) = (Buffer){address, bytes};
    allocator->current += footprint(allocator, bytes);
    allocator->peak = max_size(allocator->peak, allocator->current);
    return address;
}

bool allocator_pop(Allocator *allocator, void *address, Report *report) {
    if (allocator->depth == 0 || buffer_at(allocator, allocator->depth - 1)->address != address)
        return fail(report, "buffer freed in the wrong order: it is not the newest live one");
    allocator_unwind(allocator, allocator->depth - 1);
    return true;
}

void allocator_unwind(Allocator *allocator, size_t depth) {
    while (allocator->depth > depth) {
        Buffer buffer = *buffer_at(allocator, --allocator->depth);
        allocator->further.count -= allocator->depth >= INLINE_BUFFERS;
        allocator->current -= footprint(allocator, buffer.bytes);
        poison(allocator, buffer.address, footprint(allocator, buffer.bytes));
        if (allocator->kind == ALLOCATOR_NATIVE)
            allocator->space->release(buffer.address, buffer.bytes);
    }
    if (allocator->further.items && !allocator->further.count) {
        free(allocator->further.items);
        allocator->further = (__typeof__(allocator->further)){0};
    }
}
