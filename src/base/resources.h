// What the system and the container around this process let it use.
#pragma once

#include "base/base.h"

// The CPU quota, rounded up; SIZE_MAX without one.
size_t container_cpu_limit(void);

// Bytes that can be taken without swapping or reaching the container's limit.
size_t host_free_memory(void);
