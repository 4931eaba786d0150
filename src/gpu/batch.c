// Merges the commands of many executors. Each executor's commands keep their order. No other order
// matters, since executors share no memory.
#include <string.h>

#include "gpu/runtime.h"
#include "gpu/stream.h"

enum {
    TABLE_ALIGNMENT = 16,
    MIN_TABLE_BYTES = 1 << 20,
};

typedef struct {
    int (*launch)(const MergedLaunch *merged); // NULL for a transfer
    union {
        MergedLaunch merged;
        RowCopy copy;
    };
} Step;

typedef struct {
    GpuStream *stream;
    Executor *const *executors;
    size_t count;
    ARRAY_OF(Step) steps;
    size_t used_table_bytes;
    Report *report;
} Merger;

// Returns NULL if the executor has no more commands, or has failed.
static const GpuCommand *next_command(const Executor *exec) {
    const CommandList *list = exec->commands;
    return list->next < list->queue.count && !failed(exec->report) ? &list->queue.items[list->next]
                                                                   : NULL;
}

static bool reserve_tables(Merger *merger) {
    size_t bytes = 0;
    for (size_t i = 0; i < merger->count; i++) {
        const CommandList *list = merger->executors[i]->commands;
        bytes += list->arguments.count * sizeof *list->arguments.items +
                 list->queue.count * 2 * TABLE_ALIGNMENT;
    }
    GpuStream *stream = merger->stream;
    if (bytes <= stream->table_bytes)
        return true;
    if (stream->tables) {
        pinned_memory.release(stream->staged_tables, stream->table_bytes);
        device_memory.release(stream->tables, stream->table_bytes);
    }
    bytes = max_size(2 * bytes, MIN_TABLE_BYTES);
    stream->staged_tables = pinned_memory.reserve(bytes, merger->report);
    stream->tables = stream->staged_tables ? device_memory.reserve(bytes, merger->report) : NULL;
    stream->table_bytes = stream->tables ? bytes : 0;
    if (stream->staged_tables && !stream->tables)
        pinned_memory.release(stream->staged_tables, bytes);
    return stream->tables != NULL;
}

// Chooses the next launch of the executor with the most commands left, which lets the others fall
// into step with it.
static const GpuCommand *choose_launch(const Merger *merger) {
    const GpuCommand *chosen = NULL;
    for (size_t i = 0, max_left = 0; i < merger->count; i++) {
        const CommandList *list = merger->executors[i]->commands;
        const GpuCommand *command = next_command(merger->executors[i]);
        if (command && command->kind == COMMAND_LAUNCH &&
            list->queue.count - list->next > max_left) {
            max_left = list->queue.count - list->next;
            chosen = command;
        }
    }
    return chosen;
}

static bool are_alike(const GpuCommand *command, const GpuCommand *model) {
    return command && command->kind == COMMAND_LAUNCH && command->launch == model->launch &&
           command->threads == model->threads && command->shared_bytes == model->shared_bytes;
}

static void merge_launch(Merger *merger, const GpuCommand *model) {
    GpuStream *stream = merger->stream;
    size_t alike = 0, size = model->arguments_bytes;
    for (size_t i = 0; i < merger->count; i++)
        alike += are_alike(next_command(merger->executors[i]), model);
    size_t ends_at = merger->used_table_bytes;
    size_t arguments_at = ends_at + round_up(alike * sizeof(unsigned), TABLE_ALIGNMENT);
    merger->used_table_bytes = arguments_at + round_up(alike * size, TABLE_ALIGNMENT);
    MergedLaunch merged = {.stream = stream->handle,
                           .blocks = 0,
                           .threads = model->threads,
                           .shared_bytes = model->shared_bytes,
                           .executor_count = 0,
                           .arguments = stream->tables + arguments_at,
                           .ends = (const unsigned *)(stream->tables + ends_at)};
    for (size_t i = 0; i < merger->count; i++) {
        CommandList *list = merger->executors[i]->commands;
        const GpuCommand *command = next_command(merger->executors[i]);
        if (!are_alike(command, model) || command->blocks > INT32_MAX - merged.blocks)
            continue;
        memcpy(stream->staged_tables + arguments_at + merged.executor_count * size,
               command_arguments(list, command), size);
        ((unsigned *)(stream->staged_tables + ends_at))[merged.executor_count++] = merged.blocks +=
            command->blocks;
        list->next++;
    }
    (void)ARRAY_APPEND(merger->steps, ((Step){model->launch, .merged = merged}), merger->report);
}

static void take_transfers(Merger *merger) {
    for (size_t i = 0; i < merger->count; i++) {
        CommandList *list = merger->executors[i]->commands;
        for (const GpuCommand *command;
             (command = next_command(merger->executors[i])) && command->kind == COMMAND_TRANSFER;
             list->next++)
            (void)ARRAY_APPEND(
                merger->steps,
                ((Step){NULL, .copy = *(const RowCopy *)command_arguments(list, command)}),
                merger->report);
    }
}

// Enqueues each executor's commands, up to its next host step or the end of its list.
static void enqueue(Merger *merger) {
    merger->steps.count = merger->used_table_bytes = 0;
    take_transfers(merger);
    for (const GpuCommand *model; !failed(merger->report) && (model = choose_launch(merger));) {
        merge_launch(merger, model);
        take_transfers(merger);
    }
    GpuStream *stream = merger->stream;
    RowCopy tables = {.target = stream->tables,
                      .source = stream->staged_tables,
                      .bytes_per_row = merger->used_table_bytes,
                      .rows = 1};
    if (tables.bytes_per_row)
        gpu_transfer(stream, &tables, merger->report);
    for (size_t i = 0; i < merger->steps.count && !failed(merger->report); i++) {
        const Step *step = &merger->steps.items[i];
        if (step->launch)
            gpu_check((cudaError_t)step->launch(&step->merged), "launch a kernel", merger->report);
        else
            gpu_transfer(stream, &step->copy, merger->report);
    }
}

void gpu_begin_batch(GpuStream *stream, Executor *const *executors, size_t count, Report *report) {
    Merger merger = {.stream = stream, .executors = executors, .count = count, .report = report};
    if (reserve_tables(&merger))
        enqueue(&merger);
    free(merger.steps.items);
}

void gpu_end_batch(GpuStream *stream, Executor *const *executors, size_t count, Report *report) {
    for (;;) {
        gpu_wait(stream, report);
        bool has_work = false;
        for (size_t i = 0; i < count && !failed(report); i++)
            if (next_command(executors[i])) {
                exec_run_next_step(executors[i]);
                has_work = true;
            }
        if (!has_work)
            return;
        gpu_begin_batch(stream, executors, count, report);
    }
}
