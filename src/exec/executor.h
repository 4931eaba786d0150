// An executor says where work runs: on which back end, with which allocator, and on which threads
// or stream.
//
// Code written against an executor runs twice: against a counting allocator, to size the arena, and
// then for real. While counting, and after the first failure, buffers have no memory behind them
// and every loop, launch and copy here does nothing. So callers check no results: they only call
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

// These are a back end's functions for copying between any two kinds of memory. They run in the
// order of its stream.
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
    ThreadPool *threads; // CPU only; may be NULL
    GpuStream *stream;   // GPU only; NULL while counting
    // A GPU executor has this CPU executor beside it, which usually allocates pinned memory.
    Executor *host;
    // If a GPU executor has this list, its copies and launches are queued there to run with a
    // batch.
    CommandList *commands;
    // The work covers only part of an input, so any count that it finds is not the whole input's.
    bool works_on_parts;
    // The work has called exec_wait, so it cannot be part of a batch.
    bool has_waited;
    // One of the work's last steps may fail as FAILURE_NO_ROOM.
    bool may_decline_late;
};

static inline bool exec_is_live(const Executor *exec) {
    return exec->allocator->kind != ALLOCATOR_COUNTING && !failed(exec->report);
}

static inline Executor *exec_host(Executor *exec) {
    return exec->host ? exec->host : exec;
}

// Allocates an uninitialised buffer, which lives until an earlier mark is released or the image is
// done. After a failure it returns an address that faults, never NULL.
void *exec_alloc(Executor *exec, size_t bytes);
Image exec_alloc_image(Executor *exec, Shape shape);
size_t exec_mark(const Executor *exec);
void exec_release(Executor *exec, size_t mark);

// On the GPU these only enqueue: call exec_wait before the host reads or reuses pinned memory.
void exec_copy(Executor *exec, void *target, const void *source, size_t bytes);
void exec_copy_image(Executor *exec, const Image *target, const Image *source);
void exec_set_bytes(Executor *exec, void *target, uint8_t value, size_t bytes);
// Waits for all enqueued work, and then returns exec_is_live.
bool exec_wait(Executor *exec);

enum {
    MAX_STEP_CONTEXT_BYTES = 256,
};

// In a batch the host cannot wait, so it uses exec_then or exec_finally instead. Both run `step`
// once all work enqueued so far is done, but not while counting or after a failure. A step must not
// allocate from an arena, and any pinned memory that it reads must stay allocated. With exec_then,
// the step runs before any later work, and may enqueue work of its own.
void exec_then(Executor *exec, HostStep step, const void *context, size_t bytes);
// With exec_finally, the step may be put off until all of the executor's work is done, and it must
// not enqueue anything.
void exec_finally(Executor *exec, HostStep step, const void *context, size_t bytes);

// The code that runs a batch calls these. exec_run_next_step runs the host step that is next in the
// queue, and puts any work that it enqueues ahead of the rest. exec_run_last_steps runs the steps
// that exec_finally put off.
void exec_run_next_step(Executor *exec);
void exec_run_last_steps(Executor *exec);

// Returns host data at an address that kernels can read: the data itself on the CPU, or a copy in
// the arena on the GPU.
const void *exec_upload(Executor *exec, const void *data, size_t bytes);
Image exec_upload_image(Executor *exec, const Image *image);
// Makes an image readable by the host. On the GPU it is copied into the host's arena, so call
// exec_wait before reading it.
Image exec_download_image(Executor *exec, const Image *image);

// Runs a loop on the CPU's threads. `worker` is always less than exec_workers(exec, count).
void exec_for_each(Executor *exec, size_t count, LoopBody body, void *context);
size_t exec_workers(const Executor *exec, size_t count);

// exec_for_bands splits rows into bands that are each large enough to be worth a thread, judging by
// the bytes that one row reads and writes.
typedef void (*BandBody)(void *context, size_t first_row, size_t end_row);
void exec_for_bands(Executor *exec, size_t rows, size_t bytes_per_row, BandBody body,
                    void *context);
