// What the system and the container around this process let it use.
#pragma once

#include "base/base.h"

// This is the folder that holds proc/ and sys/. Tests pass another one.
#define SYSTEM_ROOT ""

// Returns the CPU quota, rounded up, or SIZE_MAX if there is none.
size_t container_cpu_limit(const char *root);

// Returns how many bytes can be allocated without swapping or reaching the container's limit.
size_t host_free_memory(const char *root);

// Whether a PCI slot holds an NVIDIA GPU, or NVIDIA's driver is loaded.
bool host_has_nvidia_gpu(const char *root);

// Returns how many more files the process may open.
size_t spare_descriptors(void);
