#include "exec/commands.h"

#include <string.h>

#include "exec/executor.h"

void commands_add(CommandList *list, CommandQueue *queue, GpuCommand command, const void *arguments,
                  size_t bytes, Report *report) {
    size_t units = divide_up(bytes, sizeof(max_align_t));
    command.arguments_offset = list->arguments.count;
    command.arguments_bytes = bytes;
    if (!ARRAY_RESERVE(list->arguments, units, report) || !ARRAY_APPEND(*queue, command, report))
        return;
    memcpy(list->arguments.items + list->arguments.count, arguments, bytes);
    list->arguments.count += units;
}

static void run_step(const CommandList *list, GpuCommand command, Executor *exec) {
    // The step may add arguments, which moves those there are.
    max_align_t context[MAX_STEP_CONTEXT_BYTES / sizeof(max_align_t)];
    memcpy(context, command_arguments(list, &command), command.arguments_bytes);
    if (exec_is_live(exec))
        command.step(exec, context);
}

void commands_run_host_step(CommandList *list, Executor *exec) {
    size_t end = list->queue.count;
    run_step(list, list->queue.items[list->next++], exec);
    GpuCommand *items = list->queue.items;
    for (size_t added = end, place = list->next; added < list->queue.count; added++, place++) {
        GpuCommand command = items[added];
        memmove(items + place + 1, items + place, (added - place) * sizeof command);
        items[place] = command;
    }
}

void commands_run_last_steps(CommandList *list, Executor *exec) {
    for (size_t i = 0; i < list->last_steps.count; i++)
        run_step(list, list->last_steps.items[i], exec);
}

void commands_clear(CommandList *list) {
    list->queue.count = list->next = list->last_steps.count = list->arguments.count = 0;
}

void commands_release(CommandList *list) {
    free(list->queue.items);
    free(list->last_steps.items);
    free(list->arguments.items);
    *list = (CommandList){0};
}
