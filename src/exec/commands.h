// The GPU work of one executor, queued in a list instead of being sent to the stream, so that
// matching launches of many executors can be merged into one.
#pragma once

#include "base/array.h"

typedef struct Executor Executor;
typedef struct MergedLaunch MergedLaunch;

// `context` is a copy of what was passed with the step.
typedef void (*HostStep)(Executor *exec, const void *context);

typedef enum {
    COMMAND_LAUNCH,
    // The copy engine does a transfer. Its arguments are a RowCopy.
    COMMAND_TRANSFER,
    COMMAND_HOST_STEP,
} CommandKind;

typedef struct {
    CommandKind kind;
    unsigned blocks, threads, shared_bytes;
    union {
        int (*launch)(const MergedLaunch *merged); // returns CUDA's status
        HostStep step;
    };
    size_t arguments_offset, arguments_bytes;
} GpuCommand;

typedef ARRAY_OF(GpuCommand) CommandQueue;

// A zeroed CommandList is empty.
typedef struct {
    CommandQueue queue;
    // This is the index of the first command in `queue` that has not been sent yet.
    size_t next;
    // These steps run on the host once `queue` is done.
    CommandQueue last_steps;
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

// Empties the list, but keeps its memory for reuse.
void commands_clear(CommandList *list);
void commands_release(CommandList *list);
