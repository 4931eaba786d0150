#include <stdlib.h>
#include <string.h>

#include "target.h"

uint8_t poison;

static void *reserve_poisoned(size_t bytes, Report *report) {
    (void)report;
    void *memory = NULL;
    require(posix_memalign(&memory, MAX_ALIGNMENT, bytes) == 0, "memory follows the pixel limit");
    return memset(memory, poison, bytes);
}

static void release_poisoned(void *memory, size_t bytes) {
    (void)bytes;
    free(memory);
}

const MemorySpace exact_memory = {MEMORY_PAGEABLE, reserve_poisoned, release_poisoned};
