// What the system and the container around this process let it use.
#pragma once

#include "base/base.h"

// The folder that holds proc/ and sys/. Tests give another.
#define SYSTEM_ROOT ""

// The CPU quota, rounded up; SIZE_MAX without one.
size_t container_cpu_limit(const char *root);

// Bytes that can be taken without swapping or reaching the container's limit.
size_t host_free_memory(const char *root);

// How many more files the process may open.
size_t spare_descriptors(void);
