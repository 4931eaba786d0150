#include "flow/needs.h"

#include "cpu/runtime.h"
#include "gpu/runtime.h"

Needs count_needs(size_t (*work)(void *context, Arenas arenas), void *context, bool on_gpu,
                  Report *report) {
    Allocator host, device;
    allocator_open(&host, ALLOCATOR_COUNTING, on_gpu ? &pinned_memory : &pageable_memory, 0,
                   MAX_ALIGNMENT, report);
    allocator_open(&device, ALLOCATOR_COUNTING, &device_memory, 0, MAX_ALIGNMENT, report);
    size_t heap_bytes = work(context, (Arenas){.host = &host, .device = on_gpu ? &device : NULL});
    allocator_unwind(&host, 0);
    allocator_unwind(&device, 0);
    return (Needs){.on_gpu = on_gpu,
                   .host_arena = host.peak,
                   .device_arena = device.peak,
                   .host_heap = heap_bytes};
}

Executor open_executors(Executor *host, Arenas arenas, Backend cpu_backend, ThreadPool *threads,
                        Report *report) {
    *host = cpu_executor(cpu_backend, arenas.host, threads, report);
    Executor exec = arenas.device ? gpu_executor(arenas.device, arenas.stream, host) : *host;
    exec.commands = arenas.device ? arenas.commands : NULL;
    return exec;
}
