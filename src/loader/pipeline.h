// A run that lasts, from entries to batches. Its own thread opens and closes everything and is the
// assembler in between, so the caller's thread never calls CUDA and needs no locale or log.
//
//     planner or caller -> queue -> lanes -> staging -> assembler -> outbox -> caller
#pragma once

#include "gpu/runtime.h"
#include "loader/box_rows.h"
#include "loader/outbox.h"
#include "loader/queue.h"
#include "loader/tensor_job.h"

enum {
    CANCEL_CHECK_MS = 20, // A caller that waits looks this often whether it was cancelled.
};

typedef struct Pipeline Pipeline;

typedef struct {
    LogHandler log;
    const _Atomic bool *is_cancelled;
    // These three are needed only while the pipeline opens. `inputs` may be NULL.
    const NcvOptions *options;
    const char *const *inputs;
    size_t input_count;

    size_t batch_size; // 0 gives each result a batch of its own, without a dimension for samples.
    size_t prefetch;
    bool skips_errors, drops_last;
    bool has_ranks; // Epochs have a quota of samples.
    // If this is not 0, the caller is asked for inputs when the queue has no more than this many.
    size_t low_water;
    // Both hooks are optional. The first runs on the pipeline's thread, once all else is open. The
    // second has a thread of its own, and pushes entries from `start` on until the queue is halted.
    bool (*prepare)(Pipeline *pipeline, Report *report);
    void (*plan)(void *pipeline);
} PipelineSettings;

typedef enum {
    PIPELINE_OPENING,
    PIPELINE_STOPPED,
    PIPELINE_RUNNING,
    PIPELINE_CLOSING,
} PipelineState;

// It starts as zero, and must not move.
struct Pipeline {
    PipelineSettings settings;
    pid_t process;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    PipelineState state;
    NcvPosition start;
    Report report; // This says why it did not open.
    bool is_gpu_forked;

    Context context;
    TensorJob job;
    Observer observer;
    Run run;
    GpuStream *stream; // The assembler works on this.
    BoxClasses classes;
    BatchMaker maker;
    Staging staging;
    Outbox outbox;
    Queue queue;
};
