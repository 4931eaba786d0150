// Large host buffers, straight from the system, so that releasing one really returns it.
#pragma once

#include "base/report.h"

// Aligned to a page. NULL on failure.
void *pages_reserve(size_t bytes, Report *report);
// Takes NULL too.
void pages_release(void *memory, size_t bytes);

// For a large buffer from anywhere, before it is touched: fewer page faults and TLB misses.
void pages_prefer_huge(void *memory, size_t bytes);

// Takes the page faults of `memory` now. It changes no byte, so another thread may be writing
// there.
void pages_fault_in(Bytes memory, const _Atomic bool *should_stop);
