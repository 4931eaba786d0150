// Large host buffers come straight from the system, so that releasing one really gives its memory
// back.
#pragma once

#include "base/report.h"

// Returns page-aligned memory, or NULL on failure.
void *pages_reserve(size_t bytes, Report *report);
// Does nothing if `memory` is NULL.
void pages_release(void *memory, size_t bytes);

// Leaves memory from pages_reserve out of child processes, so that a fork never moves its pages.
void pages_keep_from_children(void *memory, size_t bytes);

// Asks for huge pages, which cause fewer page faults and TLB misses. Call it before the buffer is
// first touched. The buffer may come from any allocator.
void pages_prefer_huge(void *memory, size_t bytes);

// Takes the page faults of `memory` now. It changes no byte, so another thread may be writing
// there.
void pages_fault_in(Bytes memory, const _Atomic bool *should_stop);
