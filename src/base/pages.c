#include "base/pages.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
};

void pages_prefer_huge(void *memory, size_t bytes) {
    size_t lead = (uintptr_t)memory % (size_t)getpagesize();
    if (bytes >= HUGE_PAGE)
        madvise((uint8_t *)memory - lead, lead + bytes, MADV_HUGEPAGE);
}

void pages_fault_in(Bytes memory, const _Atomic bool *should_stop) {
    size_t lead = (uintptr_t)memory.data % (size_t)getpagesize();
    for (size_t done = 0; done < memory.size && !*should_stop; done += HUGE_PAGE)
        madvise((uint8_t *)memory.data - lead + done, min_size(memory.size - done, HUGE_PAGE),
                MADV_POPULATE_WRITE);
}

#ifdef __SANITIZE_ADDRESS__
// The sanitizer finds overruns and leaks only in memory that it handed out.
static void *reserve(size_t bytes) {
    void *memory = NULL;
    return posix_memalign(&memory, (size_t)getpagesize(), bytes) == 0 ? memory : NULL;
}

void pages_release(void *memory, size_t bytes) {
    (void)bytes;
    free(memory);
}

// These pages are the heap's, which a child needs.
void pages_keep_from_children(void *memory, size_t bytes) {
    (void)memory, (void)bytes;
}
#else
static uint8_t *map(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

// Faulting in a photo 4 KiB at a time takes longer than its kernels, so ask for huge pages.
static void *reserve(size_t bytes) {
    if (bytes < HUGE_PAGE)
        return map(bytes);
    bytes = round_up(bytes, (size_t)getpagesize());
    uint8_t *wide = map(bytes + HUGE_PAGE);
    if (!wide)
        return NULL;
    size_t lead = -(uintptr_t)wide % HUGE_PAGE;
    if (lead)
        munmap(wide, lead);
    munmap(wide + lead + bytes, HUGE_PAGE - lead);
    pages_prefer_huge(wide + lead, bytes);
    return wide + lead;
}

void pages_release(void *memory, size_t bytes) {
    if (memory)
        munmap(memory, max_size(bytes, 1));
}

void pages_keep_from_children(void *memory, size_t bytes) {
    madvise(memory, bytes, MADV_DONTFORK);
}
#endif

void *pages_reserve(size_t bytes, Report *report) {
    void *memory = bytes <= PTRDIFF_MAX ? reserve(max_size(bytes, 1)) : NULL;
    if (!memory)
        fail(report, "out of memory: the system refused %zu bytes", bytes);
    return memory;
}
