// What the emulator's C files share.
#pragma once

#include "emulator.h"
#include "image/image.h"

// The whole number in an environment variable.
size_t emulator_setting(const char *name, size_t otherwise);

// One lock guards the device: its allocations, its queues and the running kernel.
void device_lock(void);
// Returns `status`, or the fault that has ended the device.
cudaError_t device_unlock(cudaError_t status);

// The rest need the lock.
void device_fault(void);
bool device_has_faulted(void);
void finish_all_streams(void);

// Device memory can be touched only while the device works.
void expose_device_memory(bool exposed);
// False if the bytes start in an allocation and run past its end.
bool locate_memory(const void *start, size_t bytes, MemoryKind *kind);
