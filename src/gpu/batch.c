// Merges the commands of many pieces. Each piece's keep their order, and that is all that matters,
// since pieces share no memory.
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
    Executor *const *pieces;
    size_t count;
    ARRAY_OF(Step) steps;
    size_t used_table_bytes;
    Report *report;
} Merger;

// NULL at the end.
static const GpuCommand *next_command(const Executor *piece) {
    const CommandList *list = piece->commands;
    return list->next < list->queue.count && !failed(piece->report) ? &list->queue.items[list->next]
                                                                    : NULL;
}

static bool reserve_tables(Merger *merger) {
    size_t bytes = 0;
    for (size_t i = 0; i < merger->count; i++) {
        const CommandList *list = merger->pieces[i]->commands;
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

// The piece with most left to do goes first, which lets the others fall into step with it.
static const GpuCommand *choose_launch(const Merger *merger) {
    const GpuCommand *chosen = NULL;
    for (size_t i = 0, max_left = 0; i < merger->count; i++) {
        const CommandList *list = merger->pieces[i]->commands;
        const GpuCommand *command = next_command(merger->pieces[i]);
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
    size_t pieces = 0, size = model->arguments_bytes;
    for (size_t i = 0; i < merger->count; i++)
        pieces += are_alike(next_command(merger->pieces[i]), model);
    size_t ends_at = merger->used_table_bytes;
    size_t arguments_at = ends_at + round_up(pieces * sizeof(unsigned), TABLE_ALIGNMENT);
    merger->used_table_bytes = arguments_at + round_up(pieces * size, TABLE_ALIGNMENT);
    MergedLaunch merged = {.stream = stream->handle,
                           .blocks = 0,
                           .threads = model->threads,
                           .shared_bytes = model->shared_bytes,
                           .pieces = 0,
                           .arguments = stream->tables + arguments_at,
                           .ends = (const unsigned *)(stream->tables + ends_at)};
    for (size_t i = 0; i < merger->count; i++) {
        CommandList *list = merger->pieces[i]->commands;
        const GpuCommand *command = next_command(merger->pieces[i]);
        if (!are_alike(command, model) || command->blocks > INT32_MAX - merged.blocks)
            continue;
        memcpy(stream->staged_tables + arguments_at + merged.pieces * size,
               command_arguments(list, command), size);
        ((unsigned *)(stream->staged_tables + ends_at))[merged.pieces++] = merged.blocks +=
            command->blocks;
        list->next++;
    }
    (void)ARRAY_APPEND(merger->steps, ((Step){model->launch, .merged = merged}), merger->report);
}

static void take_transfers(Merger *merger) {
    for (size_t i = 0; i < merger->count; i++) {
        CommandList *list = merger->pieces[i]->commands;
        for (const GpuCommand *command;
             (command = next_command(merger->pieces[i])) && command->kind == COMMAND_TRANSFER;
             list->next++)
            (void)ARRAY_APPEND(
                merger->steps,
                ((Step){NULL, .copy = *(const RowCopy *)command_arguments(list, command)}),
                merger->report);
    }
}

// Up to each piece's end, or its next step on the host.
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

void gpu_begin_batch(GpuStream *stream, Executor *const *pieces, size_t count, Report *report) {
    Merger merger = {.stream = stream, .pieces = pieces, .count = count, .report = report};
    if (reserve_tables(&merger))
        enqueue(&merger);
    free(merger.steps.items);
}

void gpu_end_batch(GpuStream *stream, Executor *const *pieces, size_t count, Report *report) {
    for (;;) {
        gpu_wait(stream, report);
        bool has_work = false;
        for (size_t i = 0; i < count && !failed(report); i++)
            if (next_command(pieces[i])) {
                exec_run_next_step(pieces[i]);
                has_work = true;
            }
        if (!has_work)
            return;
        gpu_begin_batch(stream, pieces, count, report);
    }
}
