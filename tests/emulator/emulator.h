// What the stand-in headers ask of the emulator's C files.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    EMULATED_LANES = 32,
    EMULATED_MAX_THREADS = 1024,
    EMULATED_GARBAGE = 0xcd, // fills whatever a GPU leaves undefined
};

typedef struct {
    unsigned x, y, z;
} EmulatedIndex;

// One kernel runs at a time, so these need not belong to a host thread.
extern EmulatedIndex threadIdx, blockIdx, blockDim, gridDim;
extern void *emulated_shared_memory;

typedef struct {
    unsigned blocks, threads;
    size_t shared_bytes;
    void (*run_thread)(const void *call);
} EmulatedGrid;

cudaError_t emulated_load_kernel(void);
// Enqueues the grid with a copy of `call`, which holds the kernel and its arguments.
cudaError_t emulated_launch(EmulatedGrid grid, const void *call, size_t call_bytes,
                            cudaStream_t stream);
void emulated_run_grid(EmulatedGrid grid, const void *call);

__attribute__((noreturn)) void emulated_trap(const char *cause);

// Waits for the whole block. Returns how many threads voted yes.
unsigned emulated_barrier(bool vote);

// A lane's result, from the values that the `present` lanes brought and its own argument.
typedef uint64_t (*WarpOperation)(const uint64_t *values, unsigned present, unsigned argument);
// Waits for those lanes of `mask` that have not exited.
uint64_t emulated_meet(unsigned mask, WarpOperation operation, uint64_t value, unsigned argument);

// Lets the block's other threads run.
void emulated_yield(void);

#ifdef __cplusplus
}
#endif
