// Where work runs: a back end, its allocator, and its threads or stream.
//
// Code written against an executor runs twice: against a counting allocator, to size the arena,
// and then for real. While counting, and after the first failure, buffers have nothing behind them
// and every loop, launch and copy here does nothing. So callers check no results: they only ask
// exec_is_live before they touch memory themselves, and allocate the same way on both runs.
#pragma once

#include "alloc/allocator.h"
#include "exec/commands.h"
#include "exec/thread_pool.h"

typedef enum {
    BACKEND_PLAIN,
    BACKEND_AVX2,
    BACKEND_GPU,
} Backend;

// A back end's copies between any two kinds of memory, in the order of its stream.
typedef struct {
    void (*copy_rows)(Executor *exec, void *target, size_t target_pitch, const void *source,
                      size_t source_pitch, size_t bytes_per_row, size_t rows);
    void (*set_bytes)(Executor *exec, void *target, uint8_t value, size_t bytes);
    void (*wait)(Executor *exec);
} Transfers;

typedef struct GpuStream GpuStream;

struct Executor {
    Backend backend;
    Allocator *allocator;
    Report *report;
    const Transfers *transfers;
    ThreadPool *threads;   // CPU only; may be NULL
    GpuStream *stream;     // GPU only; NULL while counting
    Executor *host;        // GPU only: the CPU beside it, usually over pinned memory
    CommandList *commands; // GPU only: if set, work is written here, to go out with a batch
    bool works_on_parts;   // of an input, so a count that it finds is not the input's
    bool has_waited;       // so the work cannot be part of a batch
};

static inline bool exec_is_live(const Executor *exec) {
    return exec->allocator->kind != ALLOCATOR_COUNTING && !failed(exec->report);
}

static inline Executor *exec_host(Executor *exec) {
    return exec->host ? exec->host : exec;
}

// Buffers live until a mark taken before them is released, or the image is done. They start
// undefined. After a failure the address is one that faults, never NULL.
void *exec_alloc(Executor *exec, size_t bytes);
Image exec_alloc_image(Executor *exec, Shape shape);
size_t exec_mark(const Executor *exec);
void exec_release(Executor *exec, size_t mark);

// On the GPU these only enqueue: call exec_wait before the host reads or reuses pinned memory.
void exec_copy(Executor *exec, void *target, const void *source, size_t bytes);
void exec_copy_image(Executor *exec, const Image *target, const Image *source);
void exec_set_bytes(Executor *exec, void *target, uint8_t value, size_t bytes);
// Returns exec_is_live, once all that was enqueued is done.
bool exec_wait(Executor *exec);

enum {
    MAX_STEP_CONTEXT_BYTES = 256,
};

// In a batch the host cannot wait. These two run `step` once all that was enqueued is done, and not
// while counting or after a failure. A step allocates nothing from an arena, and what it reads in
// pinned memory must stay allocated.
// It runs before later work does, and may enqueue some.
void exec_then(Executor *exec, HostStep step, const void *context, size_t bytes);
// It may be put off until the piece's work is done, and enqueues nothing.
void exec_finally(Executor *exec, HostStep step, const void *context, size_t bytes);

// For whoever sends a batch out. The first runs the host's step that is next in the queue, and puts
// what that enqueues before the rest. The second runs those that were put off, if any.
void exec_run_next_step(Executor *exec);
void exec_run_last_steps(Executor *exec);

// Host data where the kernels can read it: itself on the CPU, a copy in the arena on the GPU.
const void *exec_upload(Executor *exec, const void *data, size_t bytes);
Image exec_upload_image(Executor *exec, const Image *image);
// The reverse, into the host's arena. Follow it with exec_wait.
Image exec_download_image(Executor *exec, const Image *image);

// CPU loops. `worker` stays below exec_workers(exec, count).
void exec_for_each(Executor *exec, size_t count, LoopBody body, void *context);
size_t exec_workers(const Executor *exec, size_t count);

// Splits rows into bands that are each worth a thread, given the bytes that one row moves.
typedef void (*BandBody)(void *context, size_t first_row, size_t end_row);
void exec_for_bands(Executor *exec, size_t rows, size_t bytes_per_row, BandBody body,
                    void *context);
