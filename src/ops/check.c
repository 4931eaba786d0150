#include "ops/check.h"

static void apply(const void *settings, Task *task) {
    (void)settings, (void)task;
}

static void drop_strip(Gatherer *gatherer, Task *task) {
    (void)task;
    gatherer->keep_from = gatherer->input.filled;
}

static Gatherer *gather(const void *settings, Task *task, size_t strip_rows) {
    (void)settings;
    Shape strip = resized(task->input.whole, task->input.whole.width, strip_rows);
    Gatherer *gatherer = array_of_zeros(1, sizeof *gatherer, task->exec->report);
    if (gatherer)
        *gatherer = (Gatherer){.input.buffer = exec_alloc_image(task->exec, strip),
                               .max_results = 1,
                               .take = drop_strip};
    return gatherer;
}

const Operation check_operation = {
    .effect = picks_values, .apply = apply, .leaves_input_unchanged = true, .gather = gather};
