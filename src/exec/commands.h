// The GPU work of one piece, written down instead of enqueued, so that the same step of many pieces
// can go out as one launch.
#pragma once

#include "base/array.h"

typedef struct Executor Executor;
typedef struct MergedLaunch MergedLaunch;

// `context` is a copy of what was passed with the step.
typedef void (*HostStep)(Executor *exec, const void *context);

typedef enum {
    COMMAND_LAUNCH,
    COMMAND_TRANSFER, // by the copy engine; its arguments are a RowCopy
    COMMAND_HOST_STEP,
} CommandKind;

typedef struct {
    CommandKind kind;
    unsigned blocks, threads, shared_bytes;
    union {
        int (*launch)(const MergedLaunch *merged); // gives CUDA's status
        HostStep step;
    };
    size_t arguments_offset, arguments_bytes;
} GpuCommand;

typedef ARRAY_OF(GpuCommand) CommandQueue;

// Zero is empty.
typedef struct {
    CommandQueue queue;
    size_t next;             // the first of `queue` that has not gone out
    CommandQueue last_steps; // for the host, once the queue is done
    ARRAY_OF(max_align_t) arguments;
} CommandList;

typedef struct {
    uint8_t *target;
    const uint8_t *source;
    size_t target_pitch, source_pitch, bytes_per_row, rows;
} RowCopy;

// Appends to one of the list's two queues.
void commands_add(CommandList *list, CommandQueue *queue, GpuCommand command, const void *arguments,
                  size_t bytes, Report *report);

static inline const void *command_arguments(const CommandList *list, const GpuCommand *command) {
    return list->arguments.items + command->arguments_offset;
}

// Keeps its memory.
void commands_clear(CommandList *list);
void commands_release(CommandList *list);
