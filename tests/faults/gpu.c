// Faults of the kind "gpu", in the real CUDA runtime or the emulated one.
#include <cuda_runtime_api.h>

#include "seam.h"

// `gained` counts the allocations, streams and events that a successful call makes.
#define REFUSE(name, gained, parameters, arguments)                                                \
    WRAP(name, cudaError_t, UNWRAP parameters) {                                                   \
        cudaError_t status =                                                                       \
            fault_strikes("gpu", #name) ? cudaErrorLaunchOutOfResources : __real_##name arguments; \
        note_held(HELD_GPU_OBJECTS, status == cudaSuccess ? (gained) : 0);                         \
        return status;                                                                             \
    }
// Waiting and releasing do happen, and then report an error, as after a kernel that faulted.
#define SPOIL(name, Handle, gained)                                                                \
    WRAP(name, cudaError_t, Handle handle) {                                                       \
        cudaError_t status = __real_##name(handle);                                                \
        note_held(HELD_GPU_OBJECTS, handle ? (gained) : 0);                                        \
        return fault_strikes("gpu", #name) ? cudaErrorIllegalAddress : status;                     \
    }
#define UNWRAP(...) __VA_ARGS__

REFUSE(cudaGetDeviceCount, 0, (int *count), (count))
REFUSE(cudaGetDevice, 0, (int *device), (device))
REFUSE(cudaSetDevice, 0, (int device), (device))
REFUSE(cudaDeviceGetAttribute, 0, (int *value, enum cudaDeviceAttr which, int device),
       (value, which, device))
REFUSE(gpu_load_probe, 0, (void), ())
REFUSE(cudaMemGetInfo, 0, (size_t * spare, size_t *total), (spare, total))
REFUSE(cudaMalloc, 1, (void **memory, size_t bytes), (memory, bytes))
REFUSE(cudaHostAlloc, 1, (void **memory, size_t bytes, unsigned flags), (memory, bytes, flags))
REFUSE(cudaHostRegister, 1, (void *memory, size_t bytes, unsigned flags), (memory, bytes, flags))
REFUSE(cudaDeviceSynchronize, 0, (void), ())
REFUSE(cudaStreamQuery, 0, (cudaStream_t stream), (stream))
REFUSE(cudaStreamCreateWithPriority, 1, (cudaStream_t * stream, unsigned flags, int priority),
       (stream, flags, priority))
REFUSE(cudaEventCreateWithFlags, 1, (cudaEvent_t * event, unsigned flags), (event, flags))
REFUSE(cudaEventRecord, 0, (cudaEvent_t event, cudaStream_t stream), (event, stream))
REFUSE(cudaMemsetAsync, 0, (void *to, int value, size_t bytes, cudaStream_t stream),
       (to, value, bytes, stream))
REFUSE(cudaMemcpyAsync, 0,
       (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream),
       (to, from, bytes, kind, stream))
REFUSE(cudaMemcpy2DAsync, 0,
       (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes, size_t rows,
        enum cudaMemcpyKind kind, cudaStream_t stream),
       (to, to_pitch, from, from_pitch, bytes, rows, kind, stream))

SPOIL(cudaEventSynchronize, cudaEvent_t, 0)
SPOIL(cudaStreamSynchronize, cudaStream_t, 0)
SPOIL(cudaEventDestroy, cudaEvent_t, -1)
SPOIL(cudaStreamDestroy, cudaStream_t, -1)
SPOIL(cudaFree, void *, -1)
SPOIL(cudaFreeHost, void *, -1)
SPOIL(cudaHostUnregister, void *, -1)

#ifdef CUDA_EMULATED
#include "emulator.h"
REFUSE(emulated_launch, 0, (EmulatedGrid grid, const void *call, size_t bytes, cudaStream_t stream),
       (grid, call, bytes, stream))
#else
REFUSE(cudaFuncSetAttribute, 0, (const void *kernel, enum cudaFuncAttribute which, int value),
       (kernel, which, value))
REFUSE(cudaLaunchKernelExC, 0,
       (const cudaLaunchConfig_t *config, const void *kernel, void **arguments),
       (config, kernel, arguments))
#endif
