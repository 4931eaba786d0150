#include "exec/commands.h"

#include <string.h>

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

void commands_clear(CommandList *list) {
    list->queue.count = list->next = list->last_steps.count = list->arguments.count = 0;
}

void commands_release(CommandList *list) {
    free(list->queue.items);
    free(list->last_steps.items);
    free(list->arguments.items);
    *list = (CommandList){0};
}
